/* Decides which repositories may join the overlay. The others are told why not, and cut off. */
#pragma once

#include "source/member.h"

/* Returns false if the repository has been refused. */
bool admission_check(struct link *link, const struct join *join);
/* Gives a newcomer its place in the layout, or refuses it. */
void admission_place(struct member *member);
/* Places a newcomer whose only unanswered probes are of members behind NAT, if there is room. */
void admission_place_early(struct member *member);
/* Refuses a member for which the layout has had no place for --stale-after. */
void admission_refuse_shut_out(struct source *source);
