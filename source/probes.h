/* Has members measure the delays between them, which the layout builder plans by. */
#pragma once

#include "source/member.h"

/* How many members a newcomer measures before it is placed. The rest follow with the ticks. */
enum { DEFAULT_FIRST_PROBES = 16 };

/* Sends a newcomer its first probes, and counts them in its `probes_due`. */
void probes_start(struct member *newcomer);
/*
 * If a newcomer waits only for members that seem to be behind NAT, records those as out of its
 * reach, and returns true.
 */
bool probes_skip_unreachable(struct member *newcomer);
/* Probes a few pairs at random. */
void probes_tick(struct source *source);
/* Probes a pair whose delay is only an estimate, if both can afford it. Returns whether it did. */
bool probes_try_pair(struct member *member, struct member *target);

/* Takes the answer of a member that is in the layout. */
void probes_take_delay(struct member *member, const struct delay *delay);
/* Takes the delay from the member's own link, which measures it all the time and needs no probe. */
void probes_renew_delay_to_source(const struct member *member);
