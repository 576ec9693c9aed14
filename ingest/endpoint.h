/* Asks one URL again and again. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

struct endpoint;

/* `headers` ends with NULL. */
struct endpoint *endpoint_new(const char *url, const char *const *headers, nanos timeout);
void endpoint_free(struct endpoint *endpoint);

struct endpoint_answer {
	GError *error;        /* NULL if there is a body, and else the caller's to free */
	struct span body;     /* lasts until the next request; a 304 repeats the last one */
	bool is_rate_limited; /* 429 */
	bool is_permanent;    /* the request is at fault, so trying again will not help */
	nanos retry_after;
};

/* Starts a request. */
void endpoint_ask(struct endpoint *endpoint);

/* Works on the request for a few milliseconds. Returns true when it is over. */
bool endpoint_await(struct endpoint *endpoint, struct endpoint_answer *answer);
