#include "federation/review.h"

#include "core/node_setup.h"
#include "federation/merge.h"
#include "federation/prefixes.h"
#include "federation/reach.h"
#include "federation/replicas.h"
#include "federation/route.h"
#include "repository/repository.h"

/* A refusal stops a node that is starting. A running node keeps the claims that it has. */
static void report_rivalry(struct neighbour *neighbour, const char *cause)
{
	struct federation *federation = neighbour->federation;

	if (!federation->membership.is_ready && !federation->refusal)
		federation->refusal = g_strdup(cause);
	if (federation->membership.is_ready && g_strcmp0(cause, neighbour->rivalry) != 0)
		node_log(federation->node, "refusing a rival claim: %s", cause);
	g_free(neighbour->rivalry);
	neighbour->rivalry = g_strdup(cause);
}

/* A source believes a seed that is still starting, or two that join each other would both wait. */
static bool has_told_the_owners(const struct neighbour *neighbour)
{
	return neighbour->knows_owners ||
	       (neighbour->federation->own && neighbour->kind == NEIGHBOUR_SEED &&
	        g_hash_table_size(neighbour->sightings) > 0);
}

void review_offers(struct neighbour *neighbour)
{
	struct federation *federation = neighbour->federation;
	g_autoptr(GError) error = NULL;

	if (!neighbour->is_met || neighbour->is_offering)
		return;
	if (merge_offer(federation, neighbour->offered, neighbour, &error))
		federation->has_heard_claims |= has_told_the_owners(neighbour);
	else if (error)
		report_rivalry(neighbour, error->message);
}

/* A repository with no --stale-after of its own follows the strictest source. */
static void follow_stale_after(struct federation *federation)
{
	struct node *node = federation->node;
	nanos shortest = NEVER;

	for (guint i = 0; i < federation->claimants->len; i++)
		if (!claim_is_retired(claimant_at(federation, i)->claim))
			shortest = MIN(shortest, claimant_at(federation, i)->claim->stale_after);
	if (federation->source || node->options.stale_after || shortest == NEVER ||
	    shortest == node->stale_after)
		return;
	node_set_stale_after(node, shortest);
	for (guint i = 0; i < federation->claimants->len; i++)
		repository_join_afresh(claimant_at(federation, i)->repository,
		                       "--stale-after has changed");
}

/* The node's own claim is the first line. */
void review_save_claims(const struct federation *federation)
{
	if (!federation->save || !federation->knows_owners)
		return;
	g_autoptr(GString) text = g_string_new(NULL);

	if (federation->own)
		claim_format(federation->own->claim, text);
	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i) != federation->own)
			claim_format(claimant_at(federation, i)->claim, text);
	federation->save(federation->save_context, text->str);
}

static bool can_know_owners(const struct federation *federation)
{
	if (claimant_is_tentative(federation, federation->own))
		return false;
	return !federation->refusal && reach_has_tried_seeds(federation) &&
	       (federation->has_heard_claims || (federation->own && !reach_has_seeds(federation)));
}

void review_all(struct federation *federation)
{
	struct neighbour *neighbour;

	federation->needs_review = false;
	replicas_review(federation);
	if (federation->have_claims_changed || federation->has_lost_a_source)
		TAILQ_FOREACH(neighbour, &federation->neighbours, entry)
			review_offers(neighbour);
	federation->has_lost_a_source = false;
	if (!federation->knows_owners && can_know_owners(federation)) {
		federation->knows_owners = federation->have_claims_changed =
			federation->have_prefixes_changed = true;
		federation->changes++;
	}
	if (federation->have_claims_changed)
		follow_stale_after(federation);
	reach_review(federation);
	if (federation->told != federation->changes)
		TAILQ_FOREACH(neighbour, &federation->neighbours, entry)
			neighbour_tell(neighbour);
	federation->told = federation->changes;
	if (federation->have_claims_changed)
		review_save_claims(federation);
	if (federation->have_prefixes_changed) {
		prefixes_rebuild(federation);
		route_afresh(federation);
	}
	federation->have_claims_changed = federation->have_prefixes_changed = false;
}
