#include "layout/review.h"

#include "layout/items.h"
#include "layout/plan.h"

#include <math.h>

enum {
	VALUES_PER_PLACEMENT = 32,
	MOST_VALUES = 1024,
	FEWEST_CHANGES_PER_REVIEW = 4,
	MOST_BACKOFF = 6,
	TRIES_PER_TURN = 2000,
	MOST_WEIGHED = 8192,
};

/* Needs arrive in groups, so a review waits a little in order to see the whole group. */
static const nanos review_delay = 250 * MILLISECOND;
static const nanos demand_lull = 3 * SECOND;
static const nanos shortest_interval = SECOND;

/* A rate that changes by this factor, this soon after an overload, ends its item's backoff. */
static const double jump_ratio = 3;
static const nanos overload_memory = 30 * SECOND;

/*
 * The pause after a search, for each try. It is about ten times what a try takes, so that searching
 * uses a tenth of the source's time at most.
 */
static const nanos pause_per_try = 10 * MICROSECOND;

static void enqueue(struct layout *layout, struct layout_item *item)
{
	if (item->review_at)
		return;
	item->review_at = layout->now + review_delay;
	TAILQ_INSERT_TAIL(&layout->to_review, item, among_reviews);
}

static void require_review(struct layout *layout, struct layout_item *item)
{
	item->is_review_required = true;
	enqueue(layout, item);
}

void review_note_demand(struct layout *layout, struct layout_item *item)
{
	/* An item that only one repository holds has only one possible tree. */
	if (layout->options.kind != LAYOUT_ITEMS || item->placement_count <= 2)
		return;
	item->demand_changes++;
	layout->demand_changed_at = layout->now;
	enqueue(layout, item);
}

void review_note_settled(struct layout *layout, struct layout_item *item)
{
	plan_advance(layout, item);
	if (item->is_review_required && item->unsettled == 0)
		enqueue(layout, item);
}

/*
 * Each step of backoff doubles both the changes and the time between reviews, since more
 * values leave less to learn.
 */
static bool is_review_due(const struct layout *layout, const struct layout_item *item,
                          unsigned backoff)
{
	return item->changes >= (uint64_t)FEWEST_CHANGES_PER_REVIEW << backoff &&
	       layout->now - item->reviewed_at >= shortest_interval << backoff;
}

/*
 * Whether the item's rate has risen or fallen sharply since its last review. That counts only if
 * some member has been overloaded lately.
 */
static bool has_rate_jumped(const struct layout *layout, const struct layout_item *item)
{
	double expected = item->rate * nanos_to_seconds(layout->now - item->reviewed_at);
	double changes = (double)item->changes;

	return layout->overloaded_at &&
	       layout->overloaded_at + overload_memory > item->reviewed_at &&
	       (changes < expected / jump_ratio || changes > expected * jump_ratio);
}

/* This is kept out of line, so that the usual change of a value does not pay for it. */
G_GNUC_NO_INLINE static void consider_review(struct layout *layout, struct layout_item *item)
{
	if (has_rate_jumped(layout, item)) {
		item->backoff = 0;
		recent_values_restart(&item->recent, item->changes, item->reviewed_at);
	}
	if (is_review_due(layout, item, item->backoff)) {
		item->backoff = MIN(item->backoff + 1, MOST_BACKOFF);
		require_review(layout, item);
	}
}

void review_note_value(struct layout *layout, struct layout_item *item, const struct value *value)
{
	recent_values_count(&item->recent, layout->now);
	if (recent_values_want_more(&item->recent, layout->now))
		recent_values_add(&item->recent, value_amount_to_double(value), layout->now,
		                  MIN(VALUES_PER_PLACEMENT * item->placement_count, MOST_VALUES));
	item->changes++;
	/* Only after an overload can a jump in the rate end the backoff. */
	if (!item->review_at &&
	    is_review_due(layout, item, layout->overloaded_at ? 0 : item->backoff))
		consider_review(layout, item);
}

/* Roughly proportional to the updates a second that the placement sends. */
static double send_rate_of(const struct layout *layout, const struct placement *placement)
{
	const struct edge *edge;
	unsigned dependents = 0;

	LIST_FOREACH(edge, &placement->dependents, at_provider)
		dependents++;
	return dependents * recent_values_rate(&placement->item->recent, layout->now);
}

/*
 * Returns all of a member's placements or, if it has very many, the next few thousand in turn.
 * Reviews are too slow to get through more. The caller frees the array.
 */
static GPtrArray *placements_to_weigh(struct layout_member *member)
{
	GPtrArray *some = g_ptr_array_new();
	struct placement *next =
		member->next_to_weigh ? member->next_to_weigh : TAILQ_FIRST(&member->placements);

	for (; next && some->len < MOST_WEIGHED; next = TAILQ_NEXT(next, at_member))
		g_ptr_array_add(some, next);
	member->next_to_weigh = next;
	return some;
}

/*
 * Reviews the items that load the member most, so that other members take over part of their
 * sending. If that is not enough, the member will report its overload again.
 */
static void review_heaviest(struct layout *layout, struct layout_member *member)
{
	g_autoptr(GPtrArray) placements = placements_to_weigh(member);
	double heaviest = 0;

	for (guint i = 0; i < placements->len; i++)
		heaviest = fmax(heaviest, send_rate_of(layout, placements->pdata[i]));
	for (guint i = 0; i < placements->len; i++) {
		const struct placement *placement = placements->pdata[i];

		if (send_rate_of(layout, placement) > heaviest / 2)
			require_review(layout, placement->item);
	}
}

void review_note_overload(struct layout *layout, struct layout_member *member, nanos lag)
{
	bool is_lasting = member->overloaded_at && (layout->now - member->overloaded_at) / 4 < lag;

	member->overloaded_at = layout->overloaded_at = layout->now;
	/* The source's lag is ignored: every tree starts there, so no other tree would avoid it. */
	if (is_lasting && member != layout->source) {
		member_set_lag(layout, member, lag);
		review_heaviest(layout, member);
	}
}

static int by_falling_rate(gconstpointer a, gconstpointer b)
{
	const struct layout_item *one = *(void *const *)a, *other = *(void *const *)b;

	return (one->rate < other->rate) - (one->rate > other->rate);
}

/* The busiest items go first, since moves are slow to get through a thin uplink. */
void review_note_uplink(struct layout *layout, struct layout_member *member)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_autoptr(GPtrArray) placements = placements_to_weigh(member);

	for (guint i = 0; i < placements->len; i++) {
		const struct placement *placement = placements->pdata[i];

		if (placement->item->placement_count > 2 && !LIST_EMPTY(&placement->dependents))
			g_ptr_array_add(items, placement->item);
	}
	g_ptr_array_sort(items, by_falling_rate);
	for (unsigned i = 0; i < items->len; i++)
		require_review(layout, items->pdata[i]);
}

static bool is_under_repair(const struct layout_item *item)
{
	const struct placement *placement;

	TAILQ_FOREACH(placement, &item->placements, at_item)
		if (placement->is_stranded || placement->member->is_removed)
			return true;
	return false;
}

static unsigned review(struct layout *layout, struct layout_item *item)
{
	unsigned tries = items_improve(layout, item);

	item->reviewed_at = layout->now;
	item->is_review_required = false;
	item->changes = item->demand_changes = 0;
	item->rate = recent_values_rate(&item->recent, layout->now);
	recent_values_fade(&item->recent, layout->now);
	return tries;
}

nanos review_deadline(const struct layout *layout)
{
	const struct layout_item *first = TAILQ_FIRST(&layout->to_review);

	return first ? MAX(first->review_at, layout->reviews_resume_at) : NEVER;
}

/*
 * While many members are joining, a review after each would make the work quadratic. So the review
 * waits for a lull, or until the changes number a third of the item's placements.
 */
static bool can_wait(const struct layout *layout, const struct layout_item *item)
{
	return !item->is_review_required && item->demand_changes < item->placement_count / 3 &&
	       layout->now < layout->demand_changed_at + demand_lull;
}

/* Returns the work done, in tries of the search. */
static unsigned review_or_postpone(struct layout *layout, struct layout_item *item)
{
	TAILQ_REMOVE(&layout->to_review, item, among_reviews);
	item->review_at = 0;
	if (can_wait(layout, item)) {
		enqueue(layout, item);
		return 1;
	}
	if (item->unsettled == 0 && !is_under_repair(item))
		return review(layout, item);
	item->is_review_required = true;
	return item->placement_count;
}

/*
 * How long the assignments after number `since` occupy the source's uplink; 0 if that is not known.
 */
static nanos sending_time(const struct layout *layout, uint64_t since)
{
	const double assignment_bytes = 25;
	double uplink = layout->source->uplink;

	return uplink > 0 ? nanos_from_seconds((double)(layout->assignments - since) *
	                                       assignment_bytes / uplink)
	                  : 0;
}

/*
 * Reviews pause after a burst of assignments, which on a thin uplink would otherwise delay
 * heartbeats until members took the source for lost.
 */
void review_run_due(struct layout *layout)
{
	const nanos longest_burst = 200 * MILLISECOND;
	uint64_t before = layout->assignments;
	unsigned tries = 0;

	while (tries < TRIES_PER_TURN && sending_time(layout, before) < longest_burst &&
	       review_deadline(layout) <= layout->now)
		tries += review_or_postpone(layout, TAILQ_FIRST(&layout->to_review));
	if (tries > 0)
		layout->reviews_resume_at =
			layout->now + MAX(tries * pause_per_try, 3 * sending_time(layout, before));
}
