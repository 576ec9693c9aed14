/* A replica while it does not lead: it finds the leader, takes its log, and confirms that. */
#pragma once

#include "source/standby/state.h"

/* The source's items must be doubted. The node's output shows the log up to `position`. */
struct follower *follower_new(struct replica *replica, uint64_t position);
void follower_free(struct follower *follower);

/* Returns false if the message is out of place. */
bool follower_receive(struct follower *follower, struct link *link, const struct message *message);

/* A node that has been frozen must doubt its items before it serves anyone from them. */
void follower_time_passed(struct follower *follower, bool stalled);
nanos follower_deadline(const struct follower *follower);
void follower_run_timers(struct follower *follower);

/* How far the replica has taken any leader's log. The epoch is 0 unless it has caught up. */
struct log_place follower_place(const struct follower *follower);
/* The last topology that a leader sent: see source/succession.h. */
struct span follower_topology(const struct follower *follower);
/* See replica_released(). */
uint64_t follower_released(const struct follower *follower);
/* Whether the replica has caught up, and is on the roster. */
bool follower_is_ready(const struct follower *follower);
