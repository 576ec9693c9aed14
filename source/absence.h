/*
 * A member whose link has broken is absent: it keeps its items and its providers, so that coming
 * back costs only what changed. It may as well be dead, so it is given up as soon as keeping it
 * would cost another member anything.
 */
#pragma once

#include "source/member.h"

/* The source's hook in struct membership_kind. */
void absence_begin(void *peer, enum link_break how, const char *cause);

/*
 * Deals with a join on a new link, if it is a member that asks to go on where it was. Returns false
 * if it has to join afresh.
 */
bool absence_end(struct link *link, const struct join *join);

/* Gives up the member that has been absent longest. Returns false if there is none. */
bool absence_free_a_place(struct source *source);
/* Gives up absent members while the layout has no room for those that are present. */
void absence_make_room(struct source *source);
/* Gives up those that have been away too long, or whose dependents are waiting. */
void absence_give_up_overdue(struct source *source);
