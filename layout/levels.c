#include "layout/levels.h"

#include "layout/backbone.h"

#include <math.h>

/* Providers whose preference factor is within this ratio of the best are the candidates. */
static const double candidate_margin = 1.05;

struct candidate {
	struct layout_member *member;
	double preference; /* lowest first */
};

/*
 * The paper's limit on a node's dependents: the mean delay / (the time for a send * the share of
 * dependents that want a given update).
 */
static unsigned controlled_degree(const struct layout *layout)
{
	double send_cost = 0, repositories = layout->members->len - 1, share = 1;

	for (unsigned i = 0; i < layout->members->len; i++)
		send_cost += ((struct layout_member *)layout->members->pdata[i])->send_cost;
	send_cost /= layout->members->len;
	if (layout->options.cooperation == COOPERATION_FULL || send_cost == 0)
		return G_MAXUINT;
	if (layout->need_count > 0)
		share = (double)layout->need_count / ((double)layout->item_count * repositories);
	/* The least is 2, since a degree of 1 makes a chain, which is slow at any delay. */
	return (unsigned)CLAMP(mean_or(layout->mean_delay, 0) / (send_cost * share), 2, G_MAXINT);
}

/* Whether the member already holds the item as tightly as the placement needs it. */
static bool can_serve(const struct layout *layout, const struct layout_member *member,
                      const struct placement *placement)
{
	const struct placement *held = placement_find(layout, member, placement->item);

	return member == layout->source ||
	       (placement_can_provide(held) && held->tightest <= placement->tightest);
}

static double preference_factor(const struct layout *layout, const struct layout_member *provider,
                                const struct layout_member *newcomer)
{
	const struct placement *placement;
	double served = 0;

	TAILQ_FOREACH(placement, &newcomer->placements, at_member)
		served += can_serve(layout, provider, placement);
	/*
	 * Counting at least half an item keeps the factor finite, so that providers with nothing to
	 * serve can still be ranked.
	 */
	return member_delay(layout, newcomer, provider) * (member_dependents(provider) + 1) /
	       MAX(served, 0.5);
}

static int by_preference(gconstpointer a, gconstpointer b)
{
	const struct candidate *one = a, *other = b;

	return (one->preference > other->preference) - (one->preference < other->preference);
}

/*
 * Ranks the members with room in the level nearest to the source that has any. In the paper, each
 * level's load controller passes the newcomer down until it reaches that level.
 */
static GArray *rank_providers(const struct layout *layout, const struct layout_member *newcomer,
                              unsigned degree)
{
	GArray *ranking = g_array_new(false, false, sizeof(struct candidate));
	unsigned level = G_MAXUINT;

	for (unsigned i = 0; i < layout->members->len; i++) {
		struct candidate candidate = {.member = layout->members->pdata[i]};

		if (candidate.member->level > level ||
		    member_dependents(candidate.member) >= degree ||
		    !backbone_can_adopt(layout, candidate.member, newcomer))
			continue;
		if (candidate.member->level < level)
			g_array_set_size(ranking, 0);
		level = candidate.member->level;
		g_array_append_val(ranking, candidate);
	}
	for (unsigned i = 0; i < ranking->len; i++) {
		struct candidate *candidate = &g_array_index(ranking, struct candidate, i);

		candidate->preference = preference_factor(layout, candidate->member, newcomer);
	}
	g_array_sort(ranking, by_preference);
	return ranking;
}

/* Each item comes from the most preferred candidate that can serve it. */
static void assign_candidates(struct layout *layout, struct layout_member *newcomer,
                              const GArray *ranking)
{
	const struct candidate *candidates = &g_array_index(ranking, struct candidate, 0);
	double limit = candidates[0].preference * candidate_margin;
	struct placement *placement;

	for (unsigned i = 0; i < ranking->len && candidates[i].preference <= limit; i++)
		TAILQ_FOREACH(placement, &newcomer->placements, at_member)
			if (!placement->provider &&
			    can_serve(layout, candidates[i].member, placement))
				placement_assign(layout, placement,
				                 placement_find(layout, candidates[i].member,
				                                placement->item));
}

struct layout_member *levels_choose_parent(struct layout *layout, struct layout_member *member)
{
	g_autoptr(GArray) ranking = rank_providers(layout, member, controlled_degree(layout));

	if (ranking->len == 0) {
		g_array_unref(ranking);
		ranking = rank_providers(layout, member, G_MAXUINT);
	}
	if (ranking->len == 0)
		return NULL;
	if (!member->is_admitted)
		assign_candidates(layout, member, ranking);
	return g_array_index(ranking, struct candidate, 0).member;
}
