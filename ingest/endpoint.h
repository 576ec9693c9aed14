/* Asks one URL again and again. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

struct endpoint;

/* `headers` ends with NULL. */
struct endpoint *endpoint_new(const char *url, const char *const *headers, nanos timeout);
void endpoint_free(struct endpoint *endpoint);

struct endpoint_answer {
	GError *error;     /* NULL if there is a body, and else the caller's to free */
	struct span body;  /* lasts until the next request; the one before again, after a 304 */
	bool is_too_often; /* 429 */
	bool is_hopeless;  /* the fault is in the request, and not a passing one */
	nanos retry_after;
};

/* Starts a request. */
void endpoint_ask(struct endpoint *endpoint);

/* Works on it for a moment. Returns true when it is over. */
bool endpoint_await(struct endpoint *endpoint, struct endpoint_answer *answer);
