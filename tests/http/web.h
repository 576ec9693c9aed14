/* An HTTP client that sends exactly the bytes that a test gives it. Every read has a deadline. */
#pragma once

#include "tests/support/process.h"

#include <stdio.h>

/* What follows a request's target: the version, and the header that it requires. */
#define WEB_VERSION " HTTP/1.1\r\nHost: localhost\r\n"

/* Starts a node that serves HTTP. The words are a command and its options. */
struct process *web_start(const char *const *words);

/* A cmocka setup and teardown, whose state is a source with no options. */
int web_start_source(void **state);
int web_stop_source(void **state);

/* A test with such a source of its own. */
#define AT_A_SOURCE(test) cmocka_unit_test_setup_teardown(test, web_start_source, web_stop_source)

struct web_reply {
	int status;
	char head[2048];
	char body[65536];
};

/* Connects and sends the text. The caller closes the file, from which it reads the replies. */
FILE *web_open(const struct process *node, const char *text);
void web_write(FILE *connection, const char *text);

/* The replies that these return last until the next call of any of them. */
const struct web_reply *web_read_head(FILE *connection);
const struct web_reply *web_read_reply(FILE *connection);
/* `line` is a method and a target, and `headers` are whole lines. Host may be left out. */
const struct web_reply *web_ask(const struct process *node, const char *line, const char *headers,
                                const char *body);
const struct web_reply *web_get(const struct process *node, const char *target);

void web_publish(const struct process *node, const char *item, const char *value);

/* Opens /stream?QUERY, and reads the head of the reply. */
FILE *web_stream(const struct process *node, const char *query);
/* The data of the next event; valid until the next call. */
const char *web_read_event(FILE *stream);

/* Fails unless the JSON is a reading of this item with these very digits. */
void assert_reading(const char *json, const char *item, const char *value);
void assert_refused(const struct web_reply *refusal, int status, const char *cause);
