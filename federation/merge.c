#include "federation/merge.h"

#include "core/protocol/limits.h"
#include "repository/repository.h"
#include "source/standby/replica.h"

enum verdict { STALE, NEWER, RIVAL, UNDECIDED };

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
	}
	g_ptr_array_add(federation->claimants, claimant);
	g_hash_table_insert(federation->by_name, g_strdup(name), claimant);
	return claimant;
}

struct claimant *merge_adopt(struct federation *federation, struct claim *claim)
{
	struct claimant *claimant = claimant_named(federation, claim->name);

	if (!claimant)
		claimant = add_claimant(federation, claim->name);
	federation->have_prefixes_changed |=
		!claimant->claim || !g_strv_equal((const char *const *)claimant->claim->prefixes,
	                                          (const char *const *)claim->prefixes);
	federation->have_claims_changed = true;
	if (claimant->claim && claim_is_retired(claim) && !claim_is_retired(claimant->claim))
		node_log(federation->node, "the claim of the source %s has been retired",
		         claim->name);
	g_clear_pointer(&claimant->claim, claim_free);
	claimant->claim = claim;
	claimant->address = claim->address;
	claimant->changed = ++federation->changes;
	if (claim->distance != DISTANCE_AWAY)
		claimant->awaited_until = federation->node->now + claim->stale_after;
	return claimant;
}

void merge_succeed(struct federation *federation, const struct claim *former, uint64_t lineage)
{
	struct claim *claim = claim_copy(federation->own->claim);

	claim->lineage = lineage;
	claim->version = MAX(claim->version, former->version) + 1;
	merge_adopt(federation, claim);
}

static bool is_rival_lineage(const struct federation *federation, uint64_t lineage)
{
	for (guint i = 0; i < federation->rival_lineages->len; i++)
		if (g_array_index(federation->rival_lineages, uint64_t, i) == lineage)
			return true;
	return false;
}

/*
 * A source that hears of an absent one with its own name is that one's successor, as after a
 * restart. Two that have run side by side are never taken for one.
 */
static enum verdict judge_namesake(struct federation *federation, const struct claim *claim)
{
	const struct claim *own = federation->own->claim;
	bool is_later = claim_is_later(claim, own);

	if (claim->node == own->node)
		return is_later && claim_is_retired(claim) ? NEWER : STALE;
	if (claim_is_retired(claim)) {
		if (claim->version >= own->version && !claim_is_retired(own))
			merge_succeed(federation, claim, own->lineage);
	} else if (claim->lineage == own->lineage && claim->epoch && own->epoch) {
		/* If that replica has taken over, etcd will soon say so. */
		return is_later ? UNDECIDED : STALE;
	} else if (claim->lineage == own->lineage || claim_is_retired(own)) {
		federation->have_prefixes_changed |= is_later;
		federation->is_superseded |= is_later;
	} else if (is_rival_lineage(federation, claim->lineage)) {
		return RIVAL;
	} else if (claim->distance != DISTANCE_AWAY) {
		g_array_append_val(federation->rival_lineages, claim->lineage);
		return RIVAL;
	} else {
		merge_succeed(federation, claim, claim->lineage);
	}
	return STALE;
}

/* A replica that does not lead believes its leader, and leaves all others for that to judge. */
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

static enum verdict judge(struct federation *federation, const struct claim *claim)
{
	const struct claimant *holder = claimant_named(federation, claim->name);

	if (!holder)
		return NEWER;
	if (holder == federation->own && federation->replica &&
	    !replica_is_leader(federation->replica))
		return judge_as_standby(federation, claim);
	if (holder == federation->own)
		return judge_namesake(federation, claim);
	const struct claim *held = holder->claim;

	if (claim->lineage != held->lineage && claim->node != held->node &&
	    !claim_is_retired(claim) && !claim_is_retired(held))
		return RIVAL;
	return claim_is_later(claim, held) ? NEWER : STALE;
}

/* The node's own claim is named last, as the one that is refused. */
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

		if (!is_offered(offered, held->name))
			count += enter_prefixes(federation, owners, held, NULL);
	}
	for (guint i = 0; i < offered->len; i++)
		if (!enter_prefixes(federation, owners, offered->pdata[i], error))
			return false;
	return count <= MAX_SOURCES ||
	       error_set(error, "the overlay has reached its limit of %d sources", MAX_SOURCES);
}

/* While either is away, the other will hear of it and become its successor. */
static bool refuse_name(const struct federation *federation, const struct claim *rival,
                        GError **error)
{
	const struct claimant *holder = claimant_named(federation, rival->name);

	if (holder->distance == DISTANCE_AWAY || rival->distance == DISTANCE_AWAY)
		return false;
	return error_set(error,
	                 "the source at %s and the one at %s are both called %s; give each its own "
	                 "--name and --owns",
	                 rival->address, holder->claim->address, quote(rival->name).text);
}

bool merge_offer(struct federation *federation, GPtrArray *offered, GError **error)
{
	const struct claim *rival = NULL;
	bool is_undecided = false;

	for (guint i = 0; i < offered->len;) {
		const struct claim *claim = offered->pdata[i];
		enum verdict verdict = judge(federation, claim);
		/* A retirement is taken at once, as it may be what ends a rivalry. */
		bool ends_a_claim = verdict == NEWER && claim_is_retired(claim) &&
		                    claimant_named(federation, claim->name);

		if (verdict == STALE)
			g_ptr_array_remove_index(offered, i);
		else if (ends_a_claim)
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
