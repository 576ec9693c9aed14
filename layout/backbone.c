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

void backbone_set_parent(struct layout *layout, struct layout_member *member,
                         struct layout_member *parent)
{
	if (member->parent) {
		member_unlink(layout, member->parent, member);
		LIST_REMOVE(member, among_siblings);
		member->parent->child_count--;
	}
	if (parent) {
		member_link(layout, parent, member);
		LIST_INSERT_HEAD(&parent->children, member, among_siblings);
		parent->child_count++;
	}
	member->parent = parent;
	update_levels(member);
}

static bool has_place_for(const struct layout *layout, const struct layout_member *parent,
                          const struct layout_member *member)
{
	return parent->is_rooted && member_has_room(parent, member) &&
	       isfinite(member_delay(layout, member, parent));
}

bool backbone_can_adopt(const struct layout *layout, const struct layout_member *parent,
                        const struct layout_member *member)
{
	return member_may_feed(layout, parent, member) && has_place_for(layout, parent, member);
}

bool layout_is_shut_out(const struct layout *layout, const struct layout_member *member)
{
	bool is_any_place_left = false;

	if (member->parent || member == layout->source)
		return false;
	for (unsigned i = 0; i < layout->members->len; i++) {
		if (backbone_can_adopt(layout, layout->members->pdata[i], member))
			return false;
		is_any_place_left |= has_place_for(layout, layout->members->pdata[i], member);
	}
	return is_any_place_left;
}

bool backbone_attach(struct layout *layout, struct layout_member *member)
{
	struct layout_member *former = member->parent, *parent;

	/* Detaching the member first unroots its subtree, so no descendant can be chosen. */
	backbone_set_parent(layout, member, NULL);
	parent = layout->choose_parent(layout, member);
	backbone_set_parent(layout, member, parent ? parent : former);
	return parent != NULL;
}

void backbone_remove(struct layout *layout, struct layout_member *member)
{
	while (!LIST_EMPTY(&member->children)) {
		backbone_set_parent(layout, LIST_FIRST(&member->children), NULL);
		layout->has_orphans = true;
	}
	backbone_set_parent(layout, member, NULL);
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

static int by_stale_after(gconstpointer a, gconstpointer b)
{
	const struct layout_member *one = *(void *const *)a, *other = *(void *const *)b;

	return (one->stale_after > other->stale_after) - (one->stale_after < other->stale_after);
}

/*
 * Looks for a parent for each member that `picks` selects, and returns whether any found one.
 * Members with the shortest --stale-after go first, as they have the fewest parents to choose from.
 */
static bool attach_each(struct layout *layout,
                        bool (*picks)(const struct layout *, const struct layout_member *))
{
	g_autoptr(GPtrArray) members = g_ptr_array_copy(layout->members, NULL, NULL);
	bool has_attached = false;

	g_ptr_array_sort(members, by_stale_after);
	layout->has_orphans = false;
	for (unsigned i = 0; i < members->len; i++) {
		struct layout_member *member = members->pdata[i];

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
void backbone_repair(struct layout *layout)
{
	while (layout->has_orphans &&
	       (attach_each(layout, is_orphan_with_room) || attach_each(layout, is_orphan) ||
	        attach_each(layout, is_cut_off)))
		continue;
}
