/* Connects to HOST:PORT without blocking, trying each of the host's addresses in turn. */
#pragma once

#include <event2/event.h>

struct dial;

/* Takes over the socket, which is -1, with a cause, if no address answered. */
typedef void dial_done(void *context, int socket, const char *cause);

/* Calls `done` once, later, from the loop. */
struct dial *dial_start(struct event_base *events, const char *address, dial_done *done,
                        void *context);
/* At any time, even from `done`. */
void dial_free(struct dial *dial);
