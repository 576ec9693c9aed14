/*
 * Slows a burst down to the pace of its readers. A paused reader has missed nothing until more
 * input comes, so the sender whose input paused it waits until it has caught up. Waiting delays the
 * sender's other values too: it ends once a reader stands still, and it is rationed.
 */
#pragma once

#include "net/io/connection.h"

struct throttle;

struct throttle *throttle_new(struct server *server);
void throttle_free(struct throttle *throttle);

/* Sets the sender's is_throttled, if the reader is worth waiting for. */
void throttle_await(struct throttle *throttle, struct connection *sender,
                    struct connection *reader);
/* The reader has caught up. */
void throttle_stop_awaiting(struct throttle *throttle, struct connection *reader);
/* Does one of those two, for whoever's input is being dealt with. */
void connection_hold_sender(struct connection *reader, bool holds);
/* Before a connection is freed. */
void throttle_forget(struct throttle *throttle, struct connection *connection);

/* The sender of writes that other nodes pass on, whose links go on being read while those wait. */
struct connection *throttle_stand_in(struct throttle *throttle);
