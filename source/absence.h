/*
 * A member whose link has broken is absent. It keeps its items and its providers, so that coming
 * back costs only what has changed. But it may be dead, so the source gives it up as soon as
 * keeping it would cost another member anything.
 */
#pragma once

#include "source/member.h"

/* The `peer_cut_off` hook of struct membership_kind. */
void absence_begin(void *peer, enum link_break how, const char *cause);

/*
 * Mends a member's link, if the join is from that member and asks to go on where it was. Returns
 * false if the repository has to join afresh.
 */
bool absence_end(struct link *link, const struct join *join);

/* Gives up the member that has been absent longest. Returns false if there is none. */
bool absence_free_a_place(struct source *source);
/* Gives up absent members while the layout has no room for those that are present. */
void absence_make_room(struct source *source);
/* Gives up the members that have been away too long, or whose dependents are waiting for them. */
void absence_give_up_overdue(struct source *source);
