/*
 * A tree that spans the admitted members. Its links count against their degrees whether or not
 * items flow on them, so whatever a member comes to need has a way to reach it.
 */
#pragma once

#include "layout/state.h"

/* Whether `parent` has room for the member, may feed it, can reach it, and is not below it. */
bool backbone_can_adopt(const struct layout *layout, const struct layout_member *parent,
                        const struct layout_member *member);

/* `parent` may be NULL, and must not be below the member. */
void backbone_set_parent(struct layout *layout, struct layout_member *member,
                         struct layout_member *parent);

/* Gives the member the best parent, or returns false and leaves it with the one that it has. */
bool backbone_attach(struct layout *layout, struct layout_member *member);

/* Takes the member out of the backbone. Its children are orphans until backbone_repair(). */
void backbone_remove(struct layout *layout, struct layout_member *member);

/*
 * Finds parents for the orphans, as far as there is room. A member whose parent is out of reach
 * counts as an orphan too.
 */
void backbone_repair(struct layout *layout);
