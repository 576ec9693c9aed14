/* Which source owns an item, and how writes can reach that owner now. */
#pragma once

#include "publishing/state.h"

/* An owner lasts as long as the node does. */
struct owner {
	struct publishing *publishing;
	struct membership *membership;
	char name[sizeof("the source ") + sizeof(struct quoted)]; /* for messages */
	/* Oldest first, so that what a publisher left behind goes before what it has sent since. */
	TAILQ_HEAD(, outlet) outlets;
	bool is_away;      /* as far as its outlets know */
	nanos gives_up_at; /* on their requests, while it is away; NEVER once that has passed */
};

/* Both are empty while the owner is away. */
struct owner_place {
	bool is_here;
	struct link *link;
};

/* Returns NULL, with the error, if no source owns the name, or it is an expression. */
struct owner *owner_of(struct publishing *publishing, struct span name, GError **error);

struct owner_place owner_locate(const struct owner *owner);

/* Until when a node that has just started puts writes off, to learn the owners; or 0. */
nanos owners_awaited_until(const struct publishing *publishing);
