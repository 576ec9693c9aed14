/*
 * The link over which a replica that does not lead passes its publishers' writes to the leader. It
 * is separate from the link of the log, because the leader's replies must be held back like any
 * other output.
 */
#pragma once

#include "source/standby/state.h"

struct write_link *write_link_new(struct replica *replica);
/* Leaves the link to end by itself, as replies may still be on their way. */
void write_link_free(struct write_link *writes);

/* Returns NULL until the leader has accepted the link. */
struct link *write_link_get(const struct write_link *writes);

/* Returns false if the message is out of place. */
bool write_link_receive(struct write_link *writes, const struct link *link,
                        const struct message *message);

nanos write_link_deadline(const struct write_link *writes);
void write_link_run_timers(struct write_link *writes);
