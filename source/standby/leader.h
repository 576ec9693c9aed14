/* A replica while it leads: its standbys, and how far they have confirmed its log. */
#pragma once

#include "source/standby/state.h"

/* `inherited` is as much of the last leader's log as the source has. */
struct leader *leader_new(struct replica *replica, struct log_place inherited);
/* Also closes the links to the standbys. */
void leader_free(struct leader *leader);

/* Returns false if the message is out of place. */
bool leader_receive(struct leader *leader, struct link *link, const struct message *message);

/* The node was kept from running, and that time must not count against its standbys. */
void leader_excuse_delay(struct leader *leader);
nanos leader_deadline(const struct leader *leader);
void leader_run_timers(struct leader *leader);

/* See replica_position() and replica_released(). */
uint64_t leader_position(const struct leader *leader);
uint64_t leader_released(const struct leader *leader);

struct load leader_standbys_load(const struct leader *leader, uint64_t identity);

/* Asks a standby to take over, as soon as it has the whole log. No change may follow. */
void leader_hand_over(struct leader *leader);
/* Whether etcd lists a standby, or may yet do so. */
bool leader_may_have_successor(const struct leader *leader);
/* Whether a standby has been asked to take over, so no held-back output can be undone. */
bool leader_has_handed_over(const struct leader *leader);
