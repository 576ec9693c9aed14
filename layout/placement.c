#include "layout/state.h"

#include <math.h>

static uint32_t placement_hash(const struct placement *placement)
{
	return table_hash_number((uintptr_t)placement->item + ((uintptr_t)placement->member << 24));
}

static bool placement_equal(const void *a, const void *b)
{
	const struct placement *one = a, *other = b;

	return one->member == other->member && one->item == other->item;
}

struct placement *placement_find(const struct layout *layout, const struct layout_member *member,
                                 const struct layout_item *item)
{
	struct placement key = {.member = (struct layout_member *)member,
	                        .item = (struct layout_item *)item};

	return table_find(&layout->placements, placement_hash(&key), placement_equal, &key);
}

struct placement *placement_get(struct layout *layout, struct layout_member *member,
                                struct layout_item *item)
{
	struct placement *placement = placement_find(layout, member, item);

	if (placement)
		return placement;
	placement = g_new(struct placement, 1);
	*placement = (struct placement){
		.member = member, .item = item, .need = INFINITY, .tightest = INFINITY};
	/* Until a review counts the copies that depend on this feed, assume that there is one. */
	placement->terms.weight = layout->options.kind == LAYOUT_ITEMS ? 1.0F : 0;
	TAILQ_INSERT_TAIL(&member->placements, placement, at_member);
	TAILQ_INSERT_TAIL(&item->placements, placement, at_item);
	item->placement_count++;
	table_add(&layout->placements, placement_hash(placement), placement);
	return placement;
}

static void placement_free(struct layout *layout, struct placement *placement)
{
	struct layout_member *member = placement->member;

	placement_set_stranded(layout, placement, false);
	table_remove(&layout->placements, placement_hash(placement), placement);
	if (member->sweeps.next == placement)
		member->sweeps.next = TAILQ_NEXT(placement, at_member);
	if (member->next_to_weigh == placement)
		member->next_to_weigh = TAILQ_NEXT(placement, at_member);
	TAILQ_REMOVE(&member->placements, placement, at_member);
	TAILQ_REMOVE(&placement->item->placements, placement, at_item);
	placement->item->placement_count--;
	g_free(placement);
	member_free_if_unused(member);
}

static void edge_new(struct layout *layout, struct placement *provider, struct placement *dependent)
{
	struct edge *edge = g_new(struct edge, 1);

	*edge = (struct edge){.provider = provider, .dependent = dependent};
	LIST_INSERT_HEAD(&provider->dependents, edge, at_provider);
	LIST_INSERT_HEAD(&dependent->providers, edge, at_dependent);
	member_link(layout, provider->member, dependent->member);
}

static void edge_free(struct layout *layout, struct edge *edge)
{
	edge->dependent->item->unsettled -= edge->until != 0;
	member_unlink(layout, edge->provider->member, edge->dependent->member);
	LIST_REMOVE(edge, at_provider);
	LIST_REMOVE(edge, at_dependent);
	g_free(edge);
}

struct layout_item *layout_add_item(struct layout *layout, void *owner)
{
	struct layout_item *item = g_new0(struct layout_item, 1);

	item->owner = owner;
	item->added_at = item->reviewed_at = layout->now;
	TAILQ_INIT(&item->placements);
	item->root = placement_get(layout, layout->source, item);
	layout->item_count++;
	return item;
}

void layout_item_free(struct layout *layout, struct layout_item *item)
{
	struct placement *placement, *next;

	TAILQ_FOREACH(placement, &item->placements, at_item)
		for (struct edge *edge = LIST_FIRST(&placement->providers), *after; edge;
		     edge = after) {
			after = LIST_NEXT(edge, at_dependent);
			edge_free(layout, edge);
		}
	for (placement = TAILQ_FIRST(&item->placements); placement; placement = next) {
		next = TAILQ_NEXT(placement, at_item);
		placement_free(layout, placement);
	}
	if (item->review_at)
		TAILQ_REMOVE(&layout->to_review, item, among_reviews);
	layout->item_count--;
	recent_values_clear(&item->recent);
	g_free(item->plan);
	g_free(item);
}

static void update_tightest(struct placement *placement)
{
	for (; placement && placement != placement->item->root; placement = placement->provider) {
		double tightest = placement->need;
		struct edge *edge;

		LIST_FOREACH(edge, &placement->dependents, at_provider)
			if (!edge->until)
				tightest = MIN(tightest, edge->dependent->tightest);
		if (tightest == placement->tightest)
			return;
		placement->tightest = tightest;
	}
}

void placement_set_need(struct layout *layout, struct placement *placement, double need)
{
	size_t change = (size_t)(!isinf(need) - !isinf(placement->need));

	layout->need_count += change;
	placement->member->need_count += change;
	placement->need = need;
	update_tightest(placement);
}

static void count_feed(const struct placement *placement, double times)
{
	if (!placement->provider)
		return;
	struct layout_member *provider = placement->provider->member;
	struct planned_link *link = member_find_link(provider, placement->member);

	traffic_add(&provider->sent, placement->feed, times);
	if (link)
		link->breaches += times * placement->feed.breaches;
}

void placement_set_feed(struct placement *placement, struct traffic feed)
{
	count_feed(placement, -1);
	placement->feed = feed;
	count_feed(placement, 1);
}

void placement_set_stranded(struct layout *layout, struct placement *placement, bool is_stranded)
{
	if (placement->is_stranded)
		LIST_REMOVE(placement, among_stranded);
	if (is_stranded)
		LIST_INSERT_HEAD(&layout->stranded, placement, among_stranded);
	placement->is_stranded = is_stranded;
}

/* The edge from the former provider lasts until `assignment` has settled. */
static void change_provider(struct layout *layout, struct placement *placement,
                            struct placement *provider, uint64_t assignment)
{
	struct placement *former = placement->provider;

	if (former) {
		LIST_FIRST(&placement->providers)->until = assignment;
		placement->item->unsettled++;
	}
	if (provider)
		edge_new(layout, provider, placement);
	count_feed(placement, -1);
	placement->provider = provider;
	count_feed(placement, 1);
	update_tightest(provider);
	update_tightest(former);
}

void placement_link(struct layout *layout, struct placement *placement, struct placement *provider)
{
	change_provider(layout, placement, provider, 0);
	placement_set_stranded(layout, placement, false);
}

void placement_assign(struct layout *layout, struct placement *placement,
                      struct placement *provider)
{
	struct assignment assignment = {
		.member = placement->member->owner,
		.item = placement->item->owner,
		.provider = provider ? provider->member->owner : NULL,
		.number = ++layout->assignments,
		.terms = placement->terms,
	};

	if (provider != placement->provider) {
		change_provider(layout, placement, provider, assignment.number);
		placement_set_stranded(layout, placement, false);
	}
	work_charge(layout->host.work, WORK_STEP);
	layout->host.assign(layout->host.context, &assignment);
}

void placement_settle(struct layout *layout, struct placement *placement, uint64_t number)
{
	for (struct edge *edge = LIST_FIRST(&placement->providers), *next; edge; edge = next) {
		struct placement *provider = edge->provider;

		next = LIST_NEXT(edge, at_dependent);
		if (edge->until && edge->until <= number) {
			edge_free(layout, edge);
			if (provider != placement->item->root)
				placement_release_if_idle(layout, provider);
		}
	}
}

static void drop_provider(struct layout *layout, struct placement *placement)
{
	if (placement->member->is_removed) {
		/* A removed member will never report that it has settled, so settle for it. */
		change_provider(layout, placement, NULL, UINT64_MAX);
		placement_settle(layout, placement, UINT64_MAX);
	} else if (placement->provider) {
		placement_assign(layout, placement, NULL);
	}
}

void placement_release_if_idle(struct layout *layout, struct placement *placement)
{
	struct layout_item *item = placement->item;

	if (placement != item->root) {
		if (isfinite(placement->need) || !LIST_EMPTY(&placement->dependents))
			return;
		placement_set_stranded(layout, placement, false);
		drop_provider(layout, placement);
		if (!LIST_EMPTY(&placement->providers))
			return;
		placement_free(layout, placement);
	}
	if (!TAILQ_NEXT(item->root, at_item)) {
		layout->host.forget_item(layout->host.context, item->owner);
		layout_item_free(layout, item);
	}
}

bool placement_can_provide(const struct placement *placement)
{
	return placement && !placement->member->is_removed &&
	       (placement->provider || placement == placement->item->root);
}

static void mark_from(struct placement *placement, uint64_t mark)
{
	struct edge *edge;

	placement->mark = mark;
	LIST_FOREACH(edge, &placement->dependents, at_provider)
		if (edge->dependent->mark != mark)
			mark_from(edge->dependent, mark);
}

void placement_mark_descendants(struct layout *layout, struct placement *placement)
{
	mark_from(placement, ++layout->mark);
}

bool placement_is_marked(const struct layout *layout, const struct placement *placement)
{
	return placement->mark == layout->mark;
}
