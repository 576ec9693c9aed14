#include "layout/route.h"

#include "layout/backbone.h"
#include "layout/sweep.h"

#include <math.h>

/* A retry waits this long, so that it sees all the reports of one repair together. */
static const nanos retry_delay = 10 * MILLISECOND;

/*
 * Returns the member's placement for the item. If the member does not hold the item, it is first
 * assigned to relay it from its backbone parent, and so on upward.
 */
static struct placement *obtain(struct layout *layout, struct layout_member *member,
                                struct layout_item *item)
{
	struct placement *placement = placement_get(layout, member, item);

	if (!placement_can_provide(placement))
		placement_assign(layout, placement, obtain(layout, member->parent, item));
	return placement;
}

/*
 * Whether obtain() would succeed without drawing on a marked placement, which would close a cycle.
 * With `must_reach`, each new relay must also be able to reach its parent.
 */
static bool can_obtain(const struct layout *layout, const struct layout_member *member,
                       const struct layout_item *item, bool must_reach)
{
	for (; member; member = member->parent) {
		const struct placement *placement = placement_find(layout, member, item);

		if (placement && placement_is_marked(layout, placement))
			return false;
		if (placement_can_provide(placement))
			return true;
		if (placement && !LIST_EMPTY(&placement->dependents))
			return false;
		if (must_reach && member->parent &&
		    isinf(member_delay(layout, member, member->parent)))
			return false;
	}
	return false;
}

static bool can_feed(const struct layout *layout, const struct layout_member *provider,
                     const struct placement *placement)
{
	return provider && member_has_room(provider, placement->member) &&
	       member_may_feed(layout, provider, placement->member) &&
	       isfinite(member_delay(layout, placement->member, provider)) &&
	       can_obtain(layout, provider, placement->item, true);
}

/* Prefers the backbone parent, and then the member nearest to the source that can feed it. */
static struct layout_member *choose_provider(const struct layout *layout,
                                             const struct placement *placement)
{
	struct layout_member *best = NULL;

	if (can_feed(layout, placement->member->parent, placement))
		return placement->member->parent;
	work_charge(layout->host.work, layout->members->len * WORK_LOOK);
	for (unsigned i = 0; i < layout->members->len; i++) {
		struct layout_member *member = layout->members->pdata[i];

		if ((!best || member->level < best->level) && can_feed(layout, member, placement))
			best = member;
	}
	return best;
}

/*
 * The last resort, for when every member with room is a descendant of the placement to be fed.
 * Moves the item onto the backbone, from the source down to `member`.
 *
 * Returns false at the first move that would close a cycle. That move becomes possible once those
 * above it have settled, and a retry makes it.
 */
static bool follow_backbone(struct layout *layout, struct layout_member *member,
                            struct layout_item *item)
{
	if (member == layout->source)
		return true;
	if (!member->parent || !follow_backbone(layout, member->parent, item))
		return false;

	struct placement *placement = placement_find(layout, member, item);

	if (!placement || (!placement->provider && !placement->is_stranded) ||
	    (placement->provider && placement->provider->member == member->parent))
		return true;
	placement_mark_descendants(layout, placement);
	if (!can_obtain(layout, member->parent, item, false))
		return false;
	placement_assign(layout, placement, obtain(layout, member->parent, item));
	return true;
}

void route_placement(struct layout *layout, struct placement *placement)
{
	struct layout_member *provider;

	if (layout->is_paused) {
		placement_set_stranded(layout, placement, true);
		return;
	}
	placement_mark_descendants(layout, placement);
	provider = choose_provider(layout, placement);
	placement_set_stranded(layout, placement, !provider);
	if (!provider)
		follow_backbone(layout, placement->member, placement->item);
	else if (!placement->provider || placement->provider->member != provider)
		placement_assign(layout, placement, obtain(layout, provider, placement->item));
}

static void route_if_out_of_reach(struct layout *layout, struct placement *placement)
{
	if (placement->provider && !placement->provider->member->is_removed &&
	    isinf(member_delay(layout, placement->member, placement->provider->member)))
		route_placement(layout, placement);
}

void route_around(struct layout *layout, struct layout_member *provider,
                  struct layout_member *dependent)
{
	if (member_is_linked(provider, dependent))
		sweep_start(layout, dependent, route_if_out_of_reach);
}

static bool takes_last_slot(const struct placement *placement)
{
	const struct layout_member *provider =
		placement->provider ? placement->provider->member : NULL;

	return provider && provider != placement->member->parent && provider->is_rooted &&
	       member_dependents(provider) >= provider->degree;
}

static void give_up_last_slot(struct layout *layout, struct placement *placement)
{
	if (takes_last_slot(placement) && placement->member->is_rooted) {
		layout->disruptions++;
		follow_backbone(layout, placement->member, placement->item);
	}
}

void route_make_room(struct layout *layout)
{
	for (unsigned i = 0; i < layout->members->len; i++)
		if (layout->members->pdata[i] != layout->source)
			sweep_start(layout, layout->members->pdata[i], give_up_last_slot);
}

void route_retry_soon(struct layout *layout)
{
	if (layout->has_orphans || !LIST_EMPTY(&layout->stranded))
		layout->retry_at = MIN(layout->retry_at, layout->now + retry_delay);
}

/* Once `to_route` is empty, an owed retry refills it with all the stranded placements. */
static struct placement *next_to_route(struct layout *layout)
{
	struct placement *first = LIST_FIRST(&layout->stranded);

	if (LIST_EMPTY(&layout->to_route) && layout->is_retry_owed) {
		layout->is_retry_owed = false;
		/* The whole list moves in one step, for which sys/queue.h has no macro. */
		LIST_INIT(&layout->stranded);
		layout->to_route.lh_first = first;
		if (first)
			first->among_stranded.le_prev = &layout->to_route.lh_first;
	}
	return LIST_FIRST(&layout->to_route);
}

static bool route_some(struct job *job)
{
	struct layout *layout = OWNER_OF(job, struct layout, routing);
	struct placement *placement;

	while ((placement = next_to_route(layout)) && work_remains(layout->host.work)) {
		if (placement->member->is_removed)
			placement_set_stranded(layout, placement, false);
		else
			route_placement(layout, placement);
		work_charge(layout->host.work, WORK_STEP);
	}
	return !placement;
}

void route_later(struct layout *layout, struct placement *placement)
{
	placement_set_stranded(layout, placement, false);
	placement->is_stranded = true;
	LIST_INSERT_HEAD(&layout->to_route, placement, among_stranded);
	job_defer(layout->host.work, &layout->routing, route_some);
}

void route_retry(struct layout *layout)
{
	layout->retry_at = NEVER;
	if (layout->is_paused)
		return;
	backbone_repair(layout);
	if (layout->has_orphans)
		route_make_room(layout);
	layout->is_retry_owed = true;
	job_cancel(layout->host.work, &layout->routing);
	job_start(layout->host.work, &layout->routing, route_some);
}
