/* The layout builder's interface: passes each event on to the backbone, routing and reviews. */
#include "core/value/tuple.h"
#include "layout/backbone.h"
#include "layout/items.h"
#include "layout/levels.h"
#include "layout/review.h"
#include "layout/route.h"
#include "layout/sweep.h"

#include <math.h>

struct layout *layout_new(const struct layout_options *options, const struct layout_host *host)
{
	struct layout *layout = g_new(struct layout, 1);

	*layout = (struct layout){
		.options = *options,
		.host = *host,
		.choose_parent =
			options->kind == LAYOUT_ITEMS ? items_choose_parent : levels_choose_parent,
		.members = g_ptr_array_new(),
		.mark = 1,
		.retry_at = NEVER,
		.random = g_rand_new_with_seed(1),
	};
	TAILQ_INIT(&layout->to_review);
	return layout;
}

void layout_free(struct layout *layout)
{
	while (layout->source && !TAILQ_EMPTY(&layout->source->placements))
		layout_item_free(layout, TAILQ_FIRST(&layout->source->placements)->item);
	for (unsigned i = 0; i < layout->members->len; i++)
		member_free(layout->members->pdata[i]);
	g_ptr_array_unref(layout->members);
	g_rand_free(layout->random);
	g_free(layout);
}

void layout_set_time(struct layout *layout, nanos now)
{
	layout->now = now;
}

nanos layout_deadline(const struct layout *layout)
{
	return layout->is_paused ? NEVER : MIN(layout->retry_at, review_deadline(layout));
}

void layout_run_timers(struct layout *layout)
{
	if (layout->retry_at <= layout->now)
		route_retry(layout);
	review_run_due(layout);
}

struct layout_member *layout_add_member(struct layout *layout, void *owner,
                                        const struct member_settings *settings)
{
	struct layout_member *member = member_new(layout, owner, settings);

	if (!layout->source) {
		layout->source = member;
		member->is_admitted = member->is_rooted = true;
	}
	return member;
}

static void admit_placement(struct layout *layout, struct placement *placement)
{
	if (!placement->provider && isfinite(placement->need))
		route_placement(layout, placement);
	review_note_demand(layout, placement->item);
}

bool layout_admit(struct layout *layout, struct layout_member *member)
{
	if (member->is_admitted)
		return true;
	if (!backbone_attach(layout, member)) {
		/* Free some slots, so that the member's next attempt can succeed. */
		route_make_room(layout);
		return false;
	}
	member->is_admitted = true;
	sweep_start(layout, member, admit_placement);
	route_retry_soon(layout);
	return true;
}

static void strand_dependents(struct layout *layout, struct placement *placement)
{
	struct edge *edge;

	LIST_FOREACH(edge, &placement->dependents, at_provider)
		if (!edge->until && !edge->dependent->member->is_removed)
			route_later(layout, edge->dependent);
}

static void retire_placement(struct layout *layout, struct placement *placement)
{
	review_note_demand(layout, placement->item);
	strand_dependents(layout, placement);
	placement_set_stranded(layout, placement, false);
	placement_set_need(layout, placement, INFINITY);
	placement_release_if_idle(layout, placement);
}

void layout_remove_member(struct layout *layout, struct layout_member *member)
{
	layout->disruptions++;
	backbone_remove(layout, member);
	member_retire(layout, member);
	sweep_finally(layout, member, retire_placement);
	route_retry(layout);
}

void layout_set_absent(struct layout_member *member, bool is_absent)
{
	member->is_absent = is_absent;
}

static void leave_tunnel(struct layout *layout, struct placement *placement)
{
	if (placement->provider && placement->provider->member == layout->source)
		route_placement(layout, placement);
}

void layout_set_tunnelled(struct layout *layout, struct layout_member *member, bool is_tunnelled)
{
	bool has_changed = !member->is_tunnelled;

	member->is_tunnelled = is_tunnelled;
	if (!is_tunnelled || !member->is_admitted)
		return;
	if (member->parent == layout->source && backbone_attach(layout, member))
		has_changed = true;
	if (has_changed && member->parent != layout->source)
		sweep_start(layout, member, leave_tunnel);
}

bool layout_lacks_room(const struct layout *layout)
{
	return !layout->is_paused && (layout->has_orphans || !LIST_EMPTY(&layout->stranded));
}

bool layout_is_linked(const struct layout_member *provider, const struct layout_member *dependent)
{
	return member_is_linked(provider, dependent);
}

double layout_delay(const struct layout *layout, const struct layout_member *a,
                    const struct layout_member *b)
{
	return member_delay(layout, a, b);
}

bool layout_may_reserve_link(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent)
{
	return member_may_feed(layout, provider, dependent) &&
	       isfinite(member_delay(layout, provider, dependent)) &&
	       (member_is_linked(provider, dependent) || member_spare_links(provider) > 0);
}

void layout_reserve_link(struct layout *layout, struct layout_member *provider,
                         struct layout_member *dependent)
{
	member_link(layout, provider, dependent);
}

void layout_release_link(struct layout *layout, struct layout_member *provider,
                         struct layout_member *dependent)
{
	member_unlink(layout, provider, dependent);
	route_retry_soon(layout);
}

void layout_set_delay(struct layout *layout, struct layout_member *a, struct layout_member *b,
                      nanos delay)
{
	member_set_delay(layout, a, b, delay);
	if (delay != NEVER) {
		route_retry_soon(layout);
		return;
	}
	layout->disruptions++;
	layout->has_orphans |= a->parent == b || b->parent == a;
	backbone_repair(layout);
	route_around(layout, a, b);
	route_around(layout, b, a);
}

void layout_set_load(struct layout *layout, struct layout_member *member, const struct load *load,
                     double own_link)
{
	if (member_set_load(member, load, own_link) && layout->options.kind == LAYOUT_ITEMS &&
	    !layout->is_paused)
		review_note_uplink(layout, member);
}

void layout_overloaded(struct layout *layout, struct layout_member *member, nanos lag)
{
	if (layout->options.kind == LAYOUT_ITEMS && !layout->is_paused)
		review_note_overload(layout, member, lag);
}

void layout_set_need(struct layout *layout, struct layout_member *member, struct layout_item *item,
                     fixed radius, bool is_for_parts)
{
	struct placement *placement = placement_get(layout, member, item);

	placement->is_for_parts = is_for_parts;
	if (placement == item->root || radius == UNBOUNDED)
		placement_set_need(layout, placement, INFINITY);
	else
		placement_set_need(layout, placement, fixed_to_double(radius));
	if (member->is_admitted && !placement->provider && isfinite(placement->need))
		route_placement(layout, placement);
	if (member->is_admitted && !layout->is_paused)
		review_note_demand(layout, item);
	placement_release_if_idle(layout, placement);
}

bool layout_is_placed(const struct layout *layout, const struct layout_member *member,
                      const struct layout_item *item)
{
	return placement_find(layout, member, item);
}

void layout_settled(struct layout *layout, struct layout_member *member, struct layout_item *item,
                    uint64_t number)
{
	struct placement *placement = placement_find(layout, member, item);

	if (!placement)
		return;
	placement_settle(layout, placement, number);
	review_note_settled(layout, item);
	placement_release_if_idle(layout, placement);
	route_retry_soon(layout);
}

void layout_observe(struct layout *layout, struct layout_item *item, const struct value *value)
{
	/* How a tuple moves is judged by its first part. */
	value = value_part(value, 0);
	if (layout->options.kind == LAYOUT_ITEMS && layout->options.omitted != OMIT_LEARNING &&
	    value_is_measurable(value))
		review_note_value(layout, item, value);
}

void *layout_parent(const struct layout_member *member)
{
	return member->parent ? member->parent->owner : NULL;
}

unsigned layout_level(const struct layout_member *member)
{
	return member->level;
}

GPtrArray *layout_dependents(const struct layout *layout, const struct layout_member *member,
                             const struct layout_item *item)
{
	GPtrArray *owners = g_ptr_array_new();
	GHashTableIter links;

	g_hash_table_iter_init(&links, member->links);
	for (gpointer key; g_hash_table_iter_next(&links, &key, NULL);) {
		const struct layout_member *other = key;
		const struct placement *placement =
			item ? placement_find(layout, other, item) : NULL;

		if (!item ||
		    (placement && placement->provider && placement->provider->member == member))
			g_ptr_array_add(owners, other->owner);
	}
	return owners;
}

unsigned layout_carried_items(const struct layout_member *provider,
                              const struct layout_member *dependent)
{
	const struct planned_link *link = member_find_link(provider, dependent);

	return link ? link->edges - (dependent->parent == provider) : 0;
}
