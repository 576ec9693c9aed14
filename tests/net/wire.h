/*
 * A bare client of a node's port, which shows replies as text. Every wait has a deadline. It reads
 * RESP with code of its own, so that a fault in base/resp.h cannot cancel itself out.
 */
#pragma once

#include "tests/support/process.h"
#include "tests/support/testing.h"

struct wire;

struct wire *wire_open(const struct process *node);
struct wire *wire_open_tls(const struct process *node);
void wire_close(struct wire *wire);
void wire_close_all(void);

/* Returns false if the node has closed the connection. */
bool wire_write(struct wire *wire, const char *bytes, size_t length);
/* An inline command. */
void wire_send(struct wire *wire, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Closes only the sending half. */
void wire_end_output(struct wire *wire);

/*
 * The next reply, valid until the next call: `OK`, `-ERR why`, `:1`, `null`, a string's contents,
 * `[an array]`, `<a push>`, `{a map}`, or `closed`.
 */
const char *wire_read(struct wire *wire);
/* Sends, then reads. */
const char *wire_ask(struct wire *wire, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define assert_reads(wire, reply) assert_string_equal(wire_read(wire), reply)
#define assert_answers(wire, command, reply) \
	assert_string_equal(wire_ask(wire, "%s", command), reply)

/* Asks again and again until the reply has the text. */
void wire_await_answer(struct wire *wire, const char *command, const char *text);

/* A new connection that has shown the token. */
struct wire *wire_open_as(const struct process *node, const char *token);
/* A new connection, subscribed to one channel. */
struct wire *wire_subscribe(const struct process *node, const char *channel);
/* The payload of the next message. */
const char *wire_read_value(struct wire *wire);
#define assert_receives(wire, value) assert_string_equal(wire_read_value(wire), value)
/* Skips messages until one has this payload. */
void wire_await_value(struct wire *wire, const char *value);

/* `values` are separated by spaces. */
void wire_publish(struct wire *wire, const char *item, const char *values);
/* Publishes each whole number from `first` to `last`, and reads the replies. */
void wire_publish_range(struct wire *wire, const char *item, long first, long last);

/* The source's history, from a "clock" push. */
static inline uint64_t wire_history(const char *push)
{
	assert_contains(push, "<clock :");
	return g_ascii_strtoull(strrchr(push, ':') + 1, NULL, 10);
}
