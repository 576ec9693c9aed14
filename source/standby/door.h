/*
 * The link over which a replica that does not lead passes its publishers' writes to the leader. It
 * is not the link of the log, as the leader's replies must be held back like any other output.
 */
#pragma once

#include "source/standby/state.h"

struct door *door_new(struct replica *replica);
/* Leaves the link to end by itself, as replies may still be on their way. */
void door_free(struct door *door);

/* NULL until the leader has accepted it. */
struct link *door_link(const struct door *door);

/* Returns false if the message is out of place. */
bool door_receive(struct door *door, const struct link *link, const struct message *message);

nanos door_deadline(const struct door *door);
void door_run_timers(struct door *door);
