/* The source's list of the overlay's members, and its dealings with the layout builder. */
#pragma once

#include "source/state.h"

void members_init(struct source *source, const struct source_options *options);
void members_clear(struct source *source);

/* Adds a member, which has no link yet and no place in the layout. */
struct member *members_add(struct source *source, member_id id, const struct join *join);
/* The member is leaving, so it is given no more items and no more dependents. */
void members_take_out_of_layout(struct member *member);
/* The member has told a new leader where it gets its items, or is gone: see source/succession.h. */
void members_stop_awaiting(struct member *member);
/* Frees a member that has no link any more, and tells nobody. */
void members_remove(struct member *member);

/* The source's hooks in struct membership_kind. */
void members_lose(void *peer, const char *cause);
void members_tick(struct membership *membership);
void members_overloaded(struct membership *membership, nanos lag);
