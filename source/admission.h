/* Who may join the overlay and have a place in it. Any other is told why not, and is cut off. */
#pragma once

#include "source/member.h"

/* Returns false if the repository has been refused. */
bool admission_check(struct link *link, const struct join *join);
/* Gives a newcomer its place in the layout, or refuses it. */
void admission_place(struct member *member);
/* Places a newcomer, if there is room, that waits only for members behind NAT to answer. */
void admission_place_early(struct member *member);
/* Refuses a member that the layout has long had no place for. */
void admission_refuse_shut_out(struct source *source);
