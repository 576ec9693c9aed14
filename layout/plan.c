#include "layout/plan.h"

#include <float.h>
#include <math.h>

struct step {
	struct layout_member *member;
	struct layout_member *provider;
	struct terms terms;
	struct traffic feed;
};

/* Providers come before their dependents. */
struct plan {
	uint64_t disruptions; /* the layout's count at the time; a change cancels the plan */
	unsigned count;
	struct step steps[];
};

/* The copies that depend on a feed. */
struct downstream {
	double weight;
	double strictness; /* the sum of weight / tolerance */
	bool has_readers;  /* some copies are not just parts of expressions */
};

static struct terms terms_for(const struct layout *layout, const struct vertex *vertex,
                              struct downstream downstream)
{
	double tolerance = downstream.weight / downstream.strictness;
	double top_up = forecast_top_up(layout, vertex->parent->placement->member,
	                                vertex->placement->member, vertex->feed);

	return (struct terms){
		.weight = (float)downstream.weight,
		.tolerance = (float)tolerance,
		.early = early_shares[vertex->early],
		.top_up = downstream.has_readers ? (float)(tolerance * top_up) : 0,
	};
}

/* Adds a step for each needed vertex of the subtree, and returns the subtree's copies. */
static struct downstream add_steps(const struct layout *layout, struct plan *plan,
                                   const struct vertex *vertex)
{
	struct step *step = vertex->parent ? &plan->steps[plan->count++] : NULL;
	struct downstream downstream = {
		vertex->own.importance,
		vertex->own.importance / MAX(vertex->placement->need, FLT_MIN),
		vertex->own.importance > 0 && !vertex->placement->is_for_parts};

	for (const struct vertex *child = vertex->first_child; child; child = child->next_sibling) {
		struct downstream below =
			child->is_needed ? add_steps(layout, plan, child) : (struct downstream){0};

		downstream.weight += below.weight;
		downstream.strictness += below.strictness;
		downstream.has_readers |= below.has_readers;
	}
	if (step)
		*step = (struct step){
			.member = vertex->placement->member,
			.provider = vertex->parent->placement->member,
			.terms = terms_for(layout, vertex, downstream),
			.feed = vertex->feed,
		};
	return downstream;
}

static bool is_near(float a, float b)
{
	return MAX(a, b) <= 1.5 * MIN(a, b);
}

/*
 * In terms, 0 stands for `radius`: what the dependent asks for, beyond which an update is sent
 * anyway.
 */
static bool is_near_radius(float a, float b, double radius)
{
	float asked = (float)MAX(radius, FLT_MIN);

	return is_near(a > 0 ? a : asked, b > 0 ? b : asked);
}

/* Terms that differ only a little are not worth a message. */
static bool are_alike(const struct terms *a, const struct terms *b, double radius)
{
	return a->early == b->early && is_near(a->weight, b->weight) &&
	       is_near_radius(a->tolerance, b->tolerance, radius) &&
	       is_near_radius(a->top_up, b->top_up, radius);
}

static bool can_move(struct layout *layout, struct placement *placement,
                     const struct placement *provider)
{
	if (!placement_can_provide(provider) || provider->member->is_absent ||
	    placement->member->is_absent ||
	    !member_may_feed(layout, provider->member, placement->member))
		return false;
	if (!member_is_linked(provider->member, placement->member) &&
	    !(member_spare_links(provider->member) > 0 &&
	      member_may_add_provider(layout, provider->member, placement->member)))
		return false;
	placement_mark_descendants(layout, placement);
	return !placement_is_marked(layout, provider);
}

/* Returns false if the step must wait for other moves to settle. */
static bool take_step(struct layout *layout, struct layout_item *item, const struct step *step)
{
	struct placement *placement = placement_find(layout, step->member, item);
	struct placement *provider = placement_find(layout, step->provider, item);

	if (!placement_can_provide(placement))
		return true;
	if (provider != placement->provider && !can_move(layout, placement, provider))
		return false;
	placement_set_feed(placement, step->feed);
	if (provider != placement->provider ||
	    !are_alike(&step->terms, &placement->terms, placement->tightest)) {
		placement->terms = step->terms;
		placement_assign(layout, placement, provider);
	}
	return true;
}

void plan_advance(struct layout *layout, struct layout_item *item)
{
	struct plan *plan = item->plan;
	unsigned waiting = 0;

	if (!plan || item->unsettled > 0)
		return;
	for (unsigned i = 0; i < plan->count && plan->disruptions == layout->disruptions; i++)
		if (!take_step(layout, item, &plan->steps[i]))
			plan->steps[waiting++] = plan->steps[i];
	plan->count = waiting;
	/* Only a move that settles can unblock a step, so with none the plan is dropped. */
	if (waiting == 0 || item->unsettled == 0)
		g_clear_pointer(&item->plan, g_free);
}

void plan_adopt(struct layout *layout, struct layout_item *item, const struct draft *draft)
{
	g_free(item->plan);
	item->plan = g_malloc(sizeof(struct plan) + draft->count * sizeof(struct step));
	*item->plan = (struct plan){.disruptions = layout->disruptions};
	add_steps(layout, item->plan, draft->vertices);
	plan_advance(layout, item);
}
