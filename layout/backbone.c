#include "layout/backbone.h"

#include <math.h>

static void update_levels(struct layout_member *member)
{
	struct layout_member *child;

	member->is_rooted = member->parent && member->parent->is_rooted;
	if (member->parent)
		member->level = member->parent->level + 1;
	LIST_FOREACH(child, &member->children, among_siblings)
		update_levels(child);
}

static void set_parent(struct layout_member *member, struct layout_member *parent)
{
	if (member->parent) {
		member_unlink(member->parent, member);
		LIST_REMOVE(member, among_siblings);
		member->parent->child_count--;
	}
	if (parent) {
		member_link(parent, member);
		LIST_INSERT_HEAD(&parent->children, member, among_siblings);
		parent->child_count++;
	}
	member->parent = parent;
	update_levels(member);
}

bool backbone_can_adopt(const struct layout *layout, const struct layout_member *parent,
                        const struct layout_member *member)
{
	return parent->is_rooted && member_has_room(parent, member) &&
	       isfinite(member_delay(layout, member, parent));
}

bool backbone_attach(struct layout *layout, struct layout_member *member)
{
	struct layout_member *former = member->parent, *parent;

	/* Detaching the member first unroots its subtree, so no descendant can be chosen. */
	set_parent(member, NULL);
	parent = layout->choose_parent(layout, member);
	set_parent(member, parent ? parent : former);
	return parent != NULL;
}

void backbone_remove(struct layout *layout, struct layout_member *member)
{
	while (!LIST_EMPTY(&member->children)) {
		set_parent(LIST_FIRST(&member->children), NULL);
		layout->has_orphans = true;
	}
	set_parent(member, NULL);
}

static bool is_orphan(const struct layout *layout, const struct layout_member *member)
{
	return member->is_admitted && member != layout->source &&
	       (!member->parent || isinf(member_delay(layout, member, member->parent)));
}

static bool subtree_has_room(const struct layout_member *member)
{
	const struct layout_member *child;

	LIST_FOREACH(child, &member->children, among_siblings)
		if (subtree_has_room(child))
			return true;
	return member_dependents(member) < member->degree;
}

static bool is_orphan_with_room(const struct layout *layout, const struct layout_member *member)
{
	return is_orphan(layout, member) && subtree_has_room(member);
}

static bool is_cut_off(const struct layout *layout, const struct layout_member *member)
{
	return is_orphan(layout, member) || (member->is_admitted && !member->is_rooted);
}

/* Looks for a parent for each member that `picks` selects. Returns whether any found one. */
static bool attach_each(struct layout *layout,
                        bool (*picks)(const struct layout *, const struct layout_member *))
{
	bool has_attached = false;

	layout->has_orphans = false;
	for (unsigned i = 0; i < layout->members->len; i++) {
		struct layout_member *member = layout->members->pdata[i];

		if (picks(layout, member) && backbone_attach(layout, member))
			has_attached = true;
		else if (is_orphan(layout, member))
			layout->has_orphans = true;
	}
	return has_attached;
}

/*
 * Orphans whose subtrees have free slots go first: if a full subtree took the last free slot, the
 * other orphans would have nowhere to go. The orphans' descendants are tried last, because one that
 * already has a link from a rooted member needs no free slot.
 */
void backbone_mend(struct layout *layout)
{
	while (layout->has_orphans &&
	       (attach_each(layout, is_orphan_with_room) || attach_each(layout, is_orphan) ||
	        attach_each(layout, is_cut_off)))
		continue;
}
