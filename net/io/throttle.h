/*
 * Slows a burst down to the pace of its readers. A paused reader has missed nothing until more
 * input comes, so the sender whose input paused it waits until it has caught up. Waiting delays the
 * sender's other values too: it ends once a reader stands still, and it has a budget.
 */
#pragma once

#include "net/io/connection.h"

struct throttle;

struct throttle *throttle_new(struct server *server);
void throttle_free(struct throttle *throttle);

/*
 * With true, the connection whose input is being dealt with waits for this reader, if that is worth
 * it. With false, the reader has caught up, and nobody waits for it any longer.
 */
void connection_throttle_sender(struct connection *reader, bool throttles);
/* Before a connection is freed. */
void throttle_forget(struct throttle *throttle, struct connection *connection);

/* Waits in place of the links on which nodes pass writes on, as those must still be read. */
struct connection *throttle_stand_in(struct throttle *throttle);
