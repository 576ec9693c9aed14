#include "federation/reach.h"

#include "core/link/lanes.h"
#include "federation/call_back.h"
#include "federation/tunnel.h"
#include "repository/repository.h"

/* A source that has a tunnel is dialled again after this many times --stale-after. */
enum { STALE_AFTERS_PER_REDIAL = 32 };

/* After EAGER_DIALS failures, each one adds this to the pause, up to half of --stale-after. */
#define BACKOFF_STEP (100 * MILLISECOND)

static struct neighbour *seek_address(struct federation *federation, enum neighbour_kind kind,
                                      const char *address)
{
	struct neighbour *neighbour = neighbour_new(federation, kind);

	neighbour->address = g_strdup(address);
	neighbour_dial_at(neighbour, AT_ONCE);
	return neighbour;
}

void reach_add_seed(struct federation *federation, const char *address)
{
	seek_address(federation, NEIGHBOUR_SEED, address);
}

void reach_set_leader(struct federation *federation, const char *address)
{
	if (federation->leader && g_strcmp0(federation->leader->address, address) != 0)
		g_clear_pointer(&federation->leader, neighbour_close);
	if (address && !federation->leader)
		federation->leader = seek_address(federation, NEIGHBOUR_REPLICA, address);
}

void reach_add_recalled(struct federation *federation, const struct claim *claim)
{
	struct neighbour *recalled = neighbour_new(federation, NEIGHBOUR_RECALLED);

	recalled->address = g_strdup(claim->address);
	recalled->name = g_strdup(claim->name);
}

/* A source that --join names is dialled there, which may not be the address that it advertises. */
static struct neighbour *seed_that_is(const struct federation *federation,
                                      const struct claim *claim)
{
	struct neighbour *neighbour;

	FOR_EACH_SOUGHT(neighbour, federation)
		if (neighbour->kind == NEIGHBOUR_SEED &&
		    (neighbour->node == claim->node || !strcmp(neighbour->address, claim->address)))
			return neighbour;
	return NULL;
}

static enum distance distance_to(const struct node *node, const struct claim *claim)
{
	const struct trunk *trunk = trunk_find(node, claim->node);

	if (!trunk || !trunk->is_greeted || claim_is_retired(claim))
		return DISTANCE_AWAY;
	return trunk_is_tunnel(trunk) ? DISTANCE_TUNNEL : DISTANCE_DIRECT;
}

static void stop_seeking(struct neighbour *neighbour)
{
	if (neighbour->link)
		link_close(neighbour->link);
	neighbour_forget_link(neighbour);
	neighbour->retry_at = NEVER;
}

static void seek_directly(struct neighbour *direct, bool has_come_closer)
{
	node_id node = direct->claimant->claim->node;
	bool has_moved = direct->node != node;

	if (has_moved && direct->link && direct->link->trunk->other != node)
		stop_seeking(direct);
	if (has_moved || has_come_closer || direct->retry_at == NEVER)
		neighbour_dial_at(direct, direct->federation->node->now);
	direct->node = node;
}

/* A source that was long away is dialled at once when any node has found it. */
static void hurry_if_found(struct neighbour *dialled, const struct claimant *claimant)
{
	struct federation *federation = dialled->federation;

	if (dialled->failures < EAGER_DIALS || claimant->distance != DISTANCE_AWAY ||
	    !reach_has_relay(federation, claimant->claim))
		return;
	dialled->failures = 0;
	neighbour_dial_at(dialled, federation->node->now);
}

static void seek_by_tunnel(struct neighbour *tunnelled)
{
	struct federation *federation = tunnelled->federation;

	if (tunnelled->claimant->distance != DISTANCE_DIRECT)
		neighbour_dial_at(tunnelled, federation->node->now + HEAD_START);
	else if (tunnelled->link)
		federation->neighbours_deadline = federation->node->now;
}

static gboolean has_address(gconstpointer neighbour, gconstpointer address)
{
	return !strcmp(((const struct neighbour *)neighbour)->address, address);
}

/* A standby that has become the leader is kept, or its trunk would close just as it is needed. */
static void seek_standbys(struct federation *federation, struct claimant *claimant)
{
	const struct claim *claim = claimant->claim;
	GPtrArray *sought = claimant->standbys;

	for (guint i = sought->len; i-- > 0;) {
		const struct neighbour *each = sought->pdata[i];

		if (!g_strv_contains((const char *const *)claim->standbys, each->address) &&
		    strcmp(each->address, claim->address) != 0)
			neighbour_close(g_ptr_array_steal_index(sought, i));
	}
	for (GStrv address = claim->standbys; *address; address++)
		if (!g_ptr_array_find_with_equal_func(sought, *address, has_address, NULL))
			g_ptr_array_add(sought,
			                seek_address(federation, NEIGHBOUR_REPLICA, *address));
}

static void note_distance(struct federation *federation, struct claimant *claimant,
                          enum distance distance)
{
	if (distance == DISTANCE_TUNNEL)
		node_log(federation->node,
		         "reaching the source %s through another node, as %s has not let this one "
		         "in",
		         claimant->claim->name, claimant->claim->address);
	if (distance == DISTANCE_AWAY)
		federation->needs_review = federation->has_lost_a_source = true;
	/* The long wait between dials ends with the tunnel. */
	if (distance == DISTANCE_AWAY && claimant->distance == DISTANCE_TUNNEL)
		claimant->direct->retry_at = NEVER;
	claimant->distance = distance;
	claimant->changed = ++federation->changes;
}

static void review_source(struct federation *federation, struct claimant *claimant)
{
	const struct claim *claim = claimant->claim;
	struct neighbour *seed = seed_that_is(federation, claim);
	enum distance distance = distance_to(federation->node, claim);
	bool has_come_closer = distance < claimant->distance;

	if (!claimant->direct) {
		claimant->direct = neighbour_new(federation, NEIGHBOUR_SOURCE);
		claimant->tunnelled = neighbour_new(federation, NEIGHBOUR_TUNNELLED);
		claimant->direct->claimant = claimant->tunnelled->claimant = claimant;
		claimant->standbys = g_ptr_array_new();
	}
	seek_standbys(federation, claimant);
	if (distance != claimant->distance)
		note_distance(federation, claimant, distance);
	claimant->address = seed ? seed->address : claim->address;
	if (claim_is_retired(claim)) {
		stop_seeking(claimant->direct);
		stop_seeking(claimant->tunnelled);
		repository_stop(claimant->repository);
		return;
	}
	if (seed)
		stop_seeking(claimant->direct);
	else
		seek_directly(claimant->direct, has_come_closer && distance == DISTANCE_DIRECT);
	hurry_if_found(seed ? seed : claimant->direct, claimant);
	seek_by_tunnel(claimant->tunnelled);
	repository_follow(claimant->repository, claim->node, claimant->address);
	if (has_come_closer)
		repository_hurry(claimant->repository);
}

static void review_recalled(struct federation *federation)
{
	bool has_tried_seeds = reach_has_tried_seeds(federation);
	struct neighbour *neighbour;

	FOR_EACH_SOUGHT(neighbour, federation) {
		if (neighbour->kind != NEIGHBOUR_RECALLED)
			continue;
		if (federation->knows_owners)
			neighbour->retry_at = NEVER;
		else if (has_tried_seeds && neighbour->retry_at == NEVER)
			neighbour_dial_at(neighbour, federation->node->now);
	}
}

void reach_review(struct federation *federation)
{
	review_recalled(federation);
	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->repository)
			review_source(federation, claimant_at(federation, i));
	if (call_backs_should_end(federation))
		federation->neighbours_deadline = AT_ONCE;
}

void reach_note_meeting(struct neighbour *neighbour)
{
	neighbour->is_met = neighbour->was_tried = true;
	neighbour_note_answer(neighbour);
	if (neighbour->address)
		neighbour->node = neighbour->link->trunk->other;
}

/* The pause counts from the start of the last attempt, which may have taken long to fail. */
static nanos backoff(const struct neighbour *neighbour)
{
	const struct node *node = neighbour->federation->node;
	nanos spacing = ((nanos)neighbour->failures - EAGER_DIALS) * BACKOFF_STEP;

	return MAX(MIN(spacing, node->stale_after / 2) - (node->now - neighbour->linked_at), 0);
}

static nanos pause_before_retry(const struct neighbour *neighbour, bool was_met)
{
	const struct federation *federation = neighbour->federation;
	const struct node *node = federation->node;

	if (neighbour->kind == NEIGHBOUR_SOURCE &&
	    distance_to(node, neighbour->claimant->claim) == DISTANCE_TUNNEL)
		return STALE_AFTERS_PER_REDIAL * MIN(node->stale_after, 60 * SECOND);
	if (was_met && node->now - neighbour->linked_at >= LATEST_RETRY)
		return 0;
	return backoff(neighbour) + link_retry_pause(federation->random);
}

void reach_note_loss(struct neighbour *neighbour, const char *cause)
{
	struct federation *federation = neighbour->federation;
	bool was_met = neighbour->is_met;

	if (neighbour->kind == NEIGHBOUR_CALLER) {
		if (neighbour->address)
			call_back_prepare(neighbour);
		neighbour_free(neighbour);
		return;
	}
	neighbour_forget_link(neighbour);
	if (neighbour->kind == NEIGHBOUR_SEED) {
		neighbour->is_itself = !strcmp(cause, TRUNK_LEADS_BACK);
		if (!neighbour->was_tried && !neighbour->is_itself)
			node_log(federation->node, "cannot join the node at %s: %s; trying again",
			         neighbour->address, cause);
	}
	neighbour->was_tried = true;
	neighbour->failures += !was_met;
	neighbour_dial_at(neighbour,
	                  federation->node->now + pause_before_retry(neighbour, was_met));
}

/* The neighbour that is nearest to the source. Ties are broken at random, as one may be wrong. */
static struct neighbour *choose_relay(const struct federation *federation,
                                      const struct claim *claim)
{
	struct neighbour *neighbour, *best = NULL;
	enum distance nearest = DISTANCE_AWAY;
	gint32 equals = 0;

	TAILQ_FOREACH(neighbour, &federation->neighbours, entry) {
		enum distance distance = neighbour_distance(neighbour, claim);

		if (distance > nearest || distance == DISTANCE_AWAY || distance == DISTANCE_NONE ||
		    trunk_is_tunnel(neighbour->link->trunk))
			continue;
		equals = distance < nearest ? 1 : equals + 1;
		nearest = distance;
		if (g_rand_int_range(federation->random, 0, equals) == 0)
			best = neighbour;
	}
	return best;
}

bool reach_has_relay(const struct federation *federation, const struct claim *claim)
{
	return choose_relay(federation, claim);
}

/* With no relay this does nothing, and a neighbour's news of the source brings another try. */
static void open_tunnel(struct neighbour *neighbour)
{
	struct federation *federation = neighbour->federation;
	const struct claim *claim = neighbour->claimant->claim;
	enum distance distance = distance_to(federation->node, claim);
	const struct neighbour *relay =
		distance == DISTANCE_AWAY ? choose_relay(federation, claim) : NULL;

	if (distance == DISTANCE_TUNNEL)
		neighbour_open(neighbour, trunk_find(federation->node, claim->node));
	else if (relay)
		neighbour_open(neighbour,
		               tunnel_dial(federation->tunnels, relay->link->trunk, claim->node));
}

/* The links in the tunnel break, and are mended over the trunk that has taken its place. */
static void close_needless_tunnel(const struct claimant *claimant)
{
	if (claimant->distance == DISTANCE_DIRECT && claimant->tunnelled->link)
		trunk_reset(claimant->tunnelled->link->trunk, LINK_RESET,
		            "it can now be reached directly");
}

void reach_run_timers(struct federation *federation)
{
	struct neighbour *neighbour;

	federation->neighbours_deadline = NEVER;
	call_backs_end_if_due(federation);
	FOR_EACH_SOUGHT(neighbour, federation) {
		if (neighbour->retry_at > federation->node->now) {
			neighbour_dial_at(neighbour, neighbour->retry_at);
			continue;
		}
		neighbour->retry_at = NEVER;
		if (federation->is_leaving)
			continue;
		if (neighbour->kind == NEIGHBOUR_TUNNELLED)
			open_tunnel(neighbour);
		else
			neighbour_open(neighbour, NULL);
	}
	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->tunnelled)
			close_needless_tunnel(claimant_at(federation, i));
}

bool reach_has_tried_seeds(const struct federation *federation)
{
	const struct neighbour *neighbour;

	FOR_EACH_SOUGHT(neighbour, federation)
		if (neighbour->kind == NEIGHBOUR_SEED && !neighbour->was_tried)
			return false;
	return true;
}

bool reach_has_seeds(const struct federation *federation)
{
	const struct neighbour *neighbour;

	FOR_EACH_SOUGHT(neighbour, federation)
		if (neighbour->kind == NEIGHBOUR_SEED && !neighbour->is_itself)
			return true;
	return false;
}
