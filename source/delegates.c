#include "source/delegates.h"

#include "common/span_table.h"
#include "core/protocol/delegated.h"
#include "core/state/memory.h"

/* A result that a member gets from a delegate. */
struct delegated {
	struct span name;
	member_id delegate;
};

/* Most delegates are sources, which mostly join early, so the search is short. */
const struct member *member_at_node(const struct source *source, node_id node)
{
	for (guint i = 0; i < source->members->len; i++) {
		const struct member *member = source->members->pdata[i];

		work_charge(&source->node->work, WORK_LOOK);
		if (member->node == node && member_is_present(member))
			return member;
	}
	return NULL;
}

bool delegate_may_feed(const struct member *delegate, const struct member *dependent)
{
	return delegate != dependent && member_is_present(delegate) &&
	       member_is_present(dependent) &&
	       layout_may_reserve_link(delegate->source->layout, delegate->planned,
	                               dependent->planned);
}

static void begin(struct member *member, struct span name, node_id node)
{
	const struct member *delegate = member_at_node(member->source, node);

	if (!delegate || !delegate_may_feed(delegate, member) ||
	    !memory_has_room(member->source->node, MEMORY_FOR_NEW_WORK, 0, NULL))
		return;
	struct delegated *delegated = span_table_entry_new(sizeof(*delegated), name);

	delegated->delegate = delegate->id;
	if (!member->delegated)
		member->delegated = span_table_new(g_free);
	g_hash_table_add(member->delegated, delegated);
	layout_reserve_link(member->source->layout, delegate->planned, member->planned);
	member_assign(member, name, delegate, 0, &(struct terms){0});
}

static void end(struct member *member, const struct delegated *delegated)
{
	const struct member *delegate = member_find(member->source, delegated->delegate);

	if (delegate && delegate->planned && member->planned)
		layout_release_link(member->source->layout, delegate->planned, member->planned);
	member_assign(member, delegated->name, NULL, 0, &(struct terms){0});
	g_hash_table_remove(member->delegated, delegated);
}

bool delegates_take_need(struct member *member, const struct need *need)
{
	struct span expression = need->item;
	node_id node = name_take_delegate(&expression);

	if (!node)
		return false;
	const struct delegated *delegated =
		member->delegated ? g_hash_table_lookup(member->delegated, &need->item) : NULL;

	if (delegated && need->radius == UNBOUNDED)
		end(member, delegated);
	else if (!delegated && need->radius != UNBOUNDED)
		begin(member, need->item, node);
	return true;
}
