/* Resolves a host name as the system does, on a thread, so that the loop never waits for it. */
#pragma once

#include "common/address.h"

#include <event2/event.h>

struct lookup;

/* `found` belongs to the lookup. It is NULL, with a cause, if the lookup has failed. */
typedef void lookup_done(void *context, const struct addrinfo *found, const char *cause);

/* Calls `done` once, later, from the loop. */
struct lookup *lookup_start(struct event_base *events, const char *address, lookup_done *done,
                            void *context);
/* At any time, even from `done`. */
void lookup_free(struct lookup *lookup);
