#include "federation/call_back.h"

#include "core/link/lanes.h"

/* Whether the node has lost a seed, and is in touch with no source that could relay for it. */
static bool lacks_relay(const struct federation *federation)
{
	const struct neighbour *neighbour;
	bool has_lost_a_seed = false;

	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->distance == DISTANCE_DIRECT)
			return false;
	FOR_EACH_SOUGHT(neighbour, federation)
		has_lost_a_seed |= neighbour->kind == NEIGHBOUR_SEED && !neighbour->is_met &&
		                   !neighbour->is_itself;
	return has_lost_a_seed;
}

/* Any call back, if `address` is NULL. */
static struct neighbour *find_call_back(const struct federation *federation, const char *address)
{
	struct neighbour *neighbour;

	FOR_EACH_SOUGHT(neighbour, federation)
		if (neighbour->kind == NEIGHBOUR_CALLED_BACK &&
		    (!address || !strcmp(neighbour->address, address)))
			return neighbour;
	return NULL;
}

/* A node that has restarted takes the place of its last run, which would never answer. */
void call_back_prepare(const struct neighbour *caller)
{
	struct federation *federation = caller->federation;
	struct neighbour *neighbour = find_call_back(federation, caller->address);

	if (!neighbour) {
		neighbour = neighbour_new(federation, NEIGHBOUR_CALLED_BACK);
		neighbour->address = g_strdup(caller->address);
	}
	neighbour->node = caller->node;
	neighbour->failures = 0;
	neighbour_dial_at(neighbour, federation->node->now + HEAD_START);
}

bool call_backs_should_end(const struct federation *federation)
{
	return find_call_back(federation, NULL) && !lacks_relay(federation);
}

/* The nodes go back to tunnels, so that each update crosses this node's line only once. */
void call_backs_end_if_due(struct federation *federation)
{
	if (lacks_relay(federation))
		return;
	for (struct neighbour *each; (each = find_call_back(federation, NULL));) {
		if (each->link && each->link->trunk->is_dialled)
			trunk_reset(each->link->trunk, LINK_RESET, "it has a relay again");
		neighbour_close(each);
	}
}
