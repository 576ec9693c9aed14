/* Commands to the node, each of which waits in line for its answer. */
#pragma once

#include "client/client.h"

enum { REQUEST_MAX_WORDS = 5 };

/* A command and its arguments, up to the first NULL. */
struct request_words {
	const char *each[REQUEST_MAX_WORDS];
};

#define REQUEST_WORDS(...) (&(const struct request_words){{__VA_ARGS__}})

struct request_kind {
	/* Returning false, with the client's failure set, gives the node up. May be NULL. */
	bool (*answered)(struct nearcast *client, void *subject, struct answer *answer);
	/* Called once the request is over, with or without an answer. May be NULL. */
	void (*release)(void *subject);
};

/*
 * Queues a command. `subject` is passed to the functions of `kind`. This fails only for want of
 * memory, and then does nothing. Between two attempts to connect nothing is sent, and the request
 * is released when the next attempt begins.
 */
bool request_send(struct nearcast *client, const struct request_kind *kind, void *subject,
                  const struct request_words *words);

/*
 * The same in two steps, for a command of any length. `bytes` is at least the size of all its
 * words. The caller writes them as bulk strings at the place that is returned, and passes their end
 * to request_end(). NULL means that memory has run out.
 */
char *request_begin(struct nearcast *client, const struct request_kind *kind, void *subject,
                    size_t words, size_t bytes);
void request_end(struct nearcast *client, char *end);

/* HELLO, with the token. A refusal gives the node up. */
bool request_send_hello(struct nearcast *client);

/* Calls `send`, and puts its commands ahead of those that were postponed by a farewell. */
bool request_put_first(struct nearcast *client, bool (*send)(struct nearcast *client));

/* Gives an answer to the oldest request. */
bool request_answer(struct nearcast *client, struct answer *answer);

/* Releases every request without an answer, and drops the postponed commands. */
void request_abandon_all(struct nearcast *client);
