#include "source/delegates.h"

#include "common/span_table.h"
#include "core/protocol/delegated.h"

bool delegate_may_feed(const struct member *delegate, const struct member *dependent)
{
	return delegate != dependent && member_is_present(delegate) &&
	       member_is_present(dependent) &&
	       layout_may_reserve_link(delegate->source->layout, delegate->planned,
	                               dependent->planned);
}

static void begin(struct member *member, struct span item, const struct member *delegate)
{
	if (!member->delegated)
		member->delegated = span_table_new(g_free);
	g_hash_table_add(member->delegated, span_table_entry_new(sizeof(struct span), item));
	layout_reserve_link(member->source->layout, delegate->planned, member->planned);
	member_assign(member, item, delegate, 0, &(struct terms){0});
}

static void end(struct member *member, struct span item, const struct member *delegate)
{
	g_hash_table_remove(member->delegated, &item);
	if (delegate && delegate->planned && member->planned)
		layout_release_link(member->source->layout, delegate->planned, member->planned);
	member_assign(member, item, NULL, 0, &(struct terms){0});
}

bool delegates_take_need(struct member *member, const struct need *need)
{
	struct span expression = need->item;
	member_id id = name_take_delegate(&expression);

	if (id == MEMBER_NONE)
		return false;
	const struct member *delegate = g_hash_table_lookup(member->source->members_by_id, &id);
	bool has_begun = member->delegated && g_hash_table_contains(member->delegated, &need->item);

	if (has_begun && need->radius == UNBOUNDED)
		end(member, need->item, delegate);
	else if (!has_begun && need->radius != UNBOUNDED && delegate &&
	         delegate_may_feed(delegate, member))
		begin(member, need->item, delegate);
	return true;
}
