/* Asks one URL again and again. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

struct endpoint;

struct endpoint_options {
	const char *url;
	const char *const *headers; /* ends with NULL */
	const char *authorities;    /* for https; NULL for the system's */
	nanos timeout;              /* of one request */
};

/* Borrows the headers. */
struct endpoint *endpoint_new(const struct endpoint_options *options);
void endpoint_free(struct endpoint *endpoint);

struct endpoint_answer {
	GError *error;        /* NULL if there is a body, and else the caller's to free */
	struct span body;     /* lasts until the next request; a 304 repeats the last one */
	bool is_rate_limited; /* 429 */
	bool is_permanent;    /* the request is at fault, so trying again will not help */
	nanos retry_after;
};

/* Sets what a failed answer's status implies. A status of 0 stands for an answer of no use. */
void endpoint_judge(struct endpoint_answer *answer, long status);

/*
 * Says that the last body was a good answer, and so shows how the endpoint ends those. A page of
 * errors may end otherwise.
 */
void endpoint_accept(struct endpoint *endpoint);

/* Starts a request. */
void endpoint_ask(struct endpoint *endpoint);

/* Works on the request for a few milliseconds. Returns true when it is over. */
bool endpoint_await(struct endpoint *endpoint, struct endpoint_answer *answer);
