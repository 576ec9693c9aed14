#include "federation/merge.h"

#include "core/protocol/limits.h"
#include "repository/repository.h"
#include "source/standby/replica.h"

/* What an offered claim is, beside the known one of the same name. */
enum verdict {
	STALE, /* it is dropped; the node may have answered it by changing its own claim */
	NEWER,
	RIVAL,     /* another source has the same name */
	UNDECIDED, /* it is kept, and judged again when the claims change */
};

static bool is_own_name(const struct federation *federation, const char *name)
{
	return federation->source && !strcmp(source_membership(federation->source)->name, name);
}

static struct claimant *add_claimant(struct federation *federation, const char *name)
{
	struct claimant *claimant = g_new0(struct claimant, 1);

	if (is_own_name(federation, name)) {
		claimant->membership = source_membership(federation->source);
	} else {
		struct repository_options options = {name, federation->name, federation->address,
		                                     g_rand_int(federation->random)};

		claimant->repository = repository_new(federation->node, &options);
		claimant->membership = repository_membership(claimant->repository);
		claimant->distance = DISTANCE_AWAY;
		if (federation->is_leaving)
			repository_leave(claimant->repository);
	}
	g_ptr_array_add(federation->claimants, claimant);
	g_hash_table_insert(federation->by_name, g_strdup(name), claimant);
	return claimant;
}

static bool have_same_prefixes(const struct claim *a, const struct claim *b)
{
	return g_strv_equal((const char *const *)a->prefixes, (const char *const *)b->prefixes);
}

static void log_prefixes(const struct node *node, const struct claim *claim)
{
	guint count = g_strv_length(claim->prefixes);

	if (count == 0)
		node_log(node, "the source %s has been retired", claim->name);
	else
		node_log(node, "the source %s, at %s, owns %s%s", claim->name, claim->address,
		         *claim->prefixes[0] ? claim->prefixes[0] : "the rest",
		         count > 1 ? " and more" : "");
}

struct claimant *merge_adopt(struct federation *federation, struct claim *claim)
{
	struct claimant *claimant = claimant_named(federation, claim->name);

	if (!claimant || !have_same_prefixes(claimant->claim, claim)) {
		federation->have_prefixes_changed = true;
		if (federation->membership.is_ready)
			log_prefixes(federation->node, claim);
	}
	if (!claimant)
		claimant = add_claimant(federation, claim->name);
	federation->have_claims_changed = true;
	g_clear_pointer(&claimant->claim, claim_free);
	claimant->claim = claim;
	claimant->address = claim->address;
	claimant->changed = ++federation->changes;
	if (claim->distance != DISTANCE_AWAY)
		claimant->awaited_until = federation->node->now + claim->stale_after;
	return claimant;
}

/* Moves the node's own claim into the lineage of `former`. */
static void succeed(struct federation *federation, const struct claim *former, uint64_t version)
{
	struct claim *claim = claim_copy(federation->own->claim);

	claim->lineage = former->lineage;
	claim->version = version;
	merge_adopt(federation, claim);
}

void merge_resume(struct federation *federation, const struct claim *former)
{
	succeed(federation, former, former->version + 1);
}

/* The version leaps to the present time, so the former source cannot outbid it by restarting. */
static enum verdict replace(struct federation *federation, const struct claim *former)
{
	uint64_t latest = MAX(federation->own->claim->version, former->version);

	succeed(federation, former, MAX(latest + 1, (uint64_t)federation->node->since_1970));
	return STALE;
}

static bool have_common_prefix(const struct claim *a, const struct claim *b)
{
	for (GStrv prefix = a->prefixes; *prefix; prefix++)
		if (g_strv_contains((const char *const *)b->prefixes, *prefix))
			return true;
	return false;
}

static bool have_same_address(const struct claim *a, const struct claim *b)
{
	return !strcmp(a->address, b->address);
}

/*
 * A source replaces an absent one of the same name if it has that one's address, or if it is
 * started with --join to do so. Two that have run side by side are never taken for one.
 */
static bool may_replace(const struct federation *federation, const struct claim *claim,
                        const struct neighbour *sender)
{
	const struct claim *own = federation->own->claim;

	if (have_same_address(own, claim) || (sender && sender->expected == claim->node))
		return true;
	return sender && sender->kind == NEIGHBOUR_SEED && !federation->knows_owners &&
	       have_common_prefix(own, claim);
}

/* The node's own source has been replaced by a later one, and owns nothing from now on. */
static enum verdict give_way(struct federation *federation, const struct claim *later)
{
	federation->is_superseded = federation->have_prefixes_changed = true;
	g_free(federation->refusal);
	federation->refusal = g_strdup_printf("the source at %s has taken over the name %s",
	                                      later->address, quote(later->name).text);
	return STALE;
}

/* The claim has the name of the node's own source, and is not retired. */
static enum verdict judge_namesake(struct federation *federation, const struct claim *claim,
                                   const struct neighbour *sender)
{
	const struct claim *own = federation->own->claim;
	bool is_related = claim->lineage == own->lineage;
	bool is_later = claim_is_later(claim, own);
	bool is_away = claim->distance == DISTANCE_AWAY;
	bool is_hearsay = claim->distance != DISTANCE_NONE;

	/* If that replica has taken over, etcd will soon say so. */
	if (is_related && claim->epoch && own->epoch)
		return is_later ? UNDECIDED : STALE;
	if (claim_is_retired(own))
		return is_later ? give_way(federation, claim) : STALE;
	if (is_related && claim_is_later(own, claim) && (is_away || federation->knows_owners))
		return STALE;
	if (is_away && may_replace(federation, claim, sender))
		return replace(federation, claim);
	/* The neighbour has yet to notice that the last run has ended. */
	if (is_hearsay && have_same_address(own, claim))
		return UNDECIDED;
	return is_related && is_later && is_hearsay ? give_way(federation, claim) : RIVAL;
}

static enum verdict judge_own_name(struct federation *federation, const struct claim *claim,
                                   const struct neighbour *sender)
{
	const struct claim *own = federation->own->claim;

	if (claim->node == own->node)
		return claim_is_retired(claim) && claim_is_later(claim, own) ? NEWER : STALE;
	if (!claim_is_retired(claim))
		return judge_namesake(federation, claim, sender);
	/* Nodes that have missed the retirement will take only a claim of its lineage. */
	if (!claim_is_retired(own) &&
	    (claim->lineage != own->lineage || claim->version >= own->version))
		return replace(federation, claim);
	return STALE;
}

/* A standby believes its leader's claim, and leaves any other for the leader to judge. */
static enum verdict judge_as_standby(const struct federation *federation, const struct claim *claim)
{
	const struct claim *held = federation->own->claim;
	bool is_related = held->epoch && claim->lineage == held->lineage;

	if (is_related && !claim_is_later(claim, held))
		return STALE;
	if (claim->epoch && claim->node == replica_roster(federation->replica)->run)
		return claim->node != held->node || claim_is_later(claim, held) ? NEWER : STALE;
	return UNDECIDED;
}

static enum verdict judge_other(const struct claimant *known, const struct claim *claim)
{
	const struct claim *held = known->claim;
	bool may_be_rivals =
		claim->node != held->node && !claim_is_retired(claim) && !claim_is_retired(held);

	if (may_be_rivals && claim->lineage != held->lineage)
		return RIVAL;
	if (!claim_is_later(claim, held))
		return STALE;
	/* A source that is started on a copy of another's store must not oust it. */
	if (may_be_rivals && !claim->epoch && known->distance != DISTANCE_AWAY &&
	    !have_same_address(claim, held))
		return RIVAL;
	return NEWER;
}

static enum verdict judge(struct federation *federation, const struct claim *claim,
                          const struct neighbour *sender)
{
	const struct claimant *known = claimant_named(federation, claim->name);

	if (!known)
		return NEWER;
	if (known != federation->own)
		return judge_other(known, claim);
	if (federation->replica && !replica_is_leader(federation->replica))
		return judge_as_standby(federation, claim);
	return judge_own_name(federation, claim, sender);
}

/* At a node that is starting, the error names its own claim as the one that is refused. */
static bool refuse_prefix(const struct federation *federation, const char *prefix,
                          const struct claim *held, const struct claim *offered, GError **error)
{
	bool is_own = federation->own && held == federation->own->claim &&
	              !federation->membership.is_ready;
	const struct claim *owner = is_own ? offered : held, *rival = is_own ? held : offered;
	g_autofree char *what = *prefix ? g_strconcat("the prefix ", quote(prefix).text, NULL)
	                                : g_strdup("every name that has no other owner");

	return error_set(error,
	                 "%s belongs to the source %s at %s, so %s at %s cannot own it; change "
	                 "--owns, or stop one of them and `nearcast retire` it",
	                 what, quote(owner->name).text, owner->address, quote(rival->name).text,
	                 rival->address);
}

static bool is_offered(const GPtrArray *offered, const char *name)
{
	for (guint i = 0; i < offered->len; i++)
		if (!strcmp(((const struct claim *)offered->pdata[i])->name, name))
			return true;
	return false;
}

static bool enter_prefixes(const struct federation *federation, GHashTable *owners,
                           struct claim *claim, GError **error)
{
	for (GStrv prefix = claim->prefixes; *prefix; prefix++) {
		const struct claim *held = g_hash_table_lookup(owners, *prefix);

		if (held && held != claim)
			return refuse_prefix(federation, *prefix, held, claim, error);
		g_hash_table_insert(owners, *prefix, claim);
	}
	return true;
}

static bool check_prefixes(const struct federation *federation, const GPtrArray *offered,
                           GError **error)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
	guint count = offered->len;

	for (guint i = 0; i < federation->claimants->len; i++) {
		struct claim *held = claimant_at(federation, i)->claim;

		if (is_offered(offered, held->name))
			continue;
		enter_prefixes(federation, owners, held, NULL);
		count++;
	}
	for (guint i = 0; i < offered->len; i++)
		if (!enter_prefixes(federation, owners, offered->pdata[i], error))
			return false;
	return count <= MAX_SOURCES || error_set(error,
	                                         "the overlay has had its limit of %d sources; "
	                                         "reuse the --name of a retired one",
	                                         MAX_SOURCES);
}

/* One namesake may be the other's successor, so other nodes object only if both are seen to run. */
static bool refuse_name(const struct federation *federation, const struct claim *rival,
                        GError **error)
{
	const struct claimant *known = claimant_named(federation, rival->name);

	if (known != federation->own &&
	    (known->distance == DISTANCE_AWAY || rival->distance == DISTANCE_AWAY ||
	     have_same_address(known->claim, rival)))
		return false;
	return error_set(error,
	                 "the source at %s and the one at %s are both called %s; give each its own "
	                 "--name and --owns, or stop one of them and `nearcast retire` it",
	                 rival->address, known->claim->address, quote(rival->name).text);
}

/* A retirement may be what ends a rivalry, and a source's restart is no part of one. */
static bool can_be_taken_alone(const struct federation *federation, const struct claim *claim)
{
	const struct claimant *known = claimant_named(federation, claim->name);

	return known && (claim_is_retired(claim) || have_same_prefixes(known->claim, claim));
}

bool merge_offer(struct federation *federation, GPtrArray *offered, const struct neighbour *sender,
                 GError **error)
{
	const struct claim *rival = NULL;
	bool is_undecided = false;

	for (guint i = 0; i < offered->len;) {
		const struct claim *claim = offered->pdata[i];
		enum verdict verdict = judge(federation, claim, sender);

		if (verdict == STALE)
			g_ptr_array_remove_index(offered, i);
		else if (verdict == NEWER && can_be_taken_alone(federation, claim))
			merge_adopt(federation, g_ptr_array_steal_index(offered, i));
		else
			i++;
		if (verdict == RIVAL)
			rival = claim;
		is_undecided |= verdict == UNDECIDED;
	}
	if (rival)
		return refuse_name(federation, rival, error);
	if (is_undecided || (offered->len > 0 && !check_prefixes(federation, offered, error)))
		return false;
	while (offered->len > 0)
		merge_adopt(federation, g_ptr_array_steal_index(offered, 0));
	return true;
}
