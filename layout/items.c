#include "layout/items.h"

#include "layout/backbone.h"
#include "layout/plan.h"

#include <math.h>

enum { TRIES_PER_PLACEMENT = 60, SHARED_TRIES_PER_PLACEMENT = 400, MOST_TRIES = 10000 };

/* A new tree must also save this share of the cost. */
static const double least_share = 0.002;

/*
 * How long after the source's change this member would have sent the update to one more child. The
 * delay to that child is not included.
 */
static double next_departure(const struct layout *layout, const struct layout_member *member)
{
	double time = 0;

	for (; member; member = member->parent) {
		time += member_planned_send_cost(layout, member) * (member->child_count + 1);
		/* A hop also costs a message, as a member may relay items that it does not need. */
		if (member->parent)
			time += member_delay(layout, member, member->parent) + MESSAGE_PRICE;
	}
	return time;
}

struct layout_member *items_choose_parent(struct layout *layout, struct layout_member *member)
{
	struct layout_member *best = NULL;
	double earliest = INFINITY;

	for (unsigned i = 0; i < layout->members->len; i++) {
		struct layout_member *parent = layout->members->pdata[i];

		if (!backbone_can_adopt(layout, parent, member))
			continue;
		double arrival =
			next_departure(layout, parent) + member_delay(layout, member, parent);

		if (!best || arrival < earliest) {
			best = parent;
			earliest = arrival;
		}
	}
	return best;
}

/* Each item gets more tries when there are few items to share the source's time. */
static unsigned tries_for(const struct layout *layout, const struct layout_item *item)
{
	size_t per_placement =
		TRIES_PER_PLACEMENT + SHARED_TRIES_PER_PLACEMENT / layout->item_count;
	size_t placements = item->placement_count;

	return (unsigned)MIN(MIN(per_placement, 4 * placements) * placements, MOST_TRIES);
}

unsigned items_improve(struct layout *layout, struct layout_item *item)
{
	unsigned tries = tries_for(layout, item);
	struct draft draft;

	draft_init(&draft, layout, item);

	double least_gain =
		MAX(draft.cost * least_share, draft.vertices->feed.breaches * LEAST_SAVING);
	double goal = draft.cost - least_gain;

	if (layout->options.omitted != OMIT_SEARCH)
		draft_improve(&draft, layout->random, tries);
	if (draft.cost > goal)
		draft_revert(&draft);
	if (layout->options.omitted != OMIT_EARLY_SENDING)
		draft_choose_early_shares(&draft);
	plan_adopt(layout, item, &draft);
	draft_clear(&draft);
	return tries;
}
