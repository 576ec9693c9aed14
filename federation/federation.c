/* Makes a federation, hands its messages and timers to the other files here, and answers for it. */
#include "core/node_setup.h"
#include "federation/merge.h"
#include "federation/reach.h"
#include "federation/replicas.h"
#include "federation/review.h"
#include "federation/route.h"
#include "federation/tunnel.h"
#include "repository/repository.h"
#include "source/source.h"

static bool receive(struct link *link, const struct message *message)
{
	struct neighbour *neighbour = link->peer;

	if (!neighbour)
		return neighbour_accept(link, message);
	if (message->kind != MESSAGE_CLAIMS_END)
		return neighbour_take_claim(neighbour, message);
	neighbour->is_offering = false;
	neighbour->knows_owners = message->claims_end.knows_owners;
	reach_note_meeting(neighbour);
	review_offers(neighbour);
	review_all(neighbour->federation);
	return true;
}

static void lose_neighbour(void *peer, const char *cause)
{
	struct neighbour *neighbour = peer;

	neighbour->federation->needs_review = true;
	reach_note_loss(neighbour, cause);
}

/* A node has started once it is placed in each overlay whose source it reaches, or soon may. */
static nanos start_time(const struct federation *federation)
{
	nanos time = AT_ONCE;

	if (federation->membership.is_ready || !federation->knows_owners || federation->refusal)
		return NEVER;
	for (guint i = 0; i < federation->claimants->len; i++) {
		const struct claimant *claimant = claimant_at(federation, i);

		if (!claimant->membership->is_ready)
			time = MAX(time, claimant->repository && claimant->distance == DISTANCE_AWAY
			                         ? claimant->awaited_until
			                         : NEVER);
	}
	return time;
}

static nanos deadline(const struct membership *membership)
{
	const struct federation *federation = federation_of(membership);

	return federation->needs_review || replicas_have_news(federation)
	               ? AT_ONCE
	               : MIN(federation->neighbours_deadline, start_time(federation));
}

static void run_timers(struct membership *membership)
{
	struct federation *federation = federation_of(membership);

	if (federation->needs_review || replicas_have_news(federation))
		review_all(federation);
	if (federation->neighbours_deadline <= federation->node->now)
		reach_run_timers(federation);
	membership->is_ready |= start_time(federation) <= federation->node->now;
}

static void claimant_free(gpointer data)
{
	struct claimant *claimant = data;

	claim_free(claimant->claim);
	g_clear_pointer(&claimant->standbys, g_ptr_array_unref);
	g_free(claimant);
}

static void drop_wants(struct membership *membership)
{
	subscriber_clear(&federation_of(membership)->wants);
}

static void clear(struct membership *membership)
{
	struct federation *federation = federation_of(membership);

	federation->node->router = NULL;
	while (!TAILQ_EMPTY(&federation->neighbours))
		neighbour_free(TAILQ_FIRST(&federation->neighbours));
	g_ptr_array_unref(federation->claimants);
	g_hash_table_unref(federation->by_name);
	prefix_map_clear(&federation->by_prefix);
	g_rand_free(federation->random);
	g_strfreev(federation->prefixes);
	g_free(federation->name);
	g_free(federation->address);
	g_free(federation->refusal);
}

static void tidy_unowned(struct item *item)
{
	if (!item_is_in_demand(item))
		item_destroy(item);
}

static bool is_deleted(G_GNUC_UNUSED const struct item *unowned)
{
	return true;
}

static const struct membership_kind federation_kind = {
	.item_size = sizeof(struct item),
	.tidy_item = tidy_unowned,
	.is_deleted = is_deleted,
	.receive = receive,
	.peer_lost = lose_neighbour,
	.deadline = deadline,
	.run_timers = run_timers,
	.unsubscribe = drop_wants,
	.clear = clear,
};

static bool discard(G_GNUC_UNUSED struct subscriber *subscriber,
                    G_GNUC_UNUSED const struct delivery *delivery)
{
	return true;
}

struct federation *federation_new(struct node *node, struct source *source,
                                  const struct federation_options *options)
{
	static const struct subscriber_kind demand_only = {discard, .is_only_demand = true};
	struct federation *federation = g_new(struct federation, 1);

	*federation = (struct federation){
		.node = node,
		.name = g_strdup(options->name ? options->name : options->address),
		.address = g_strdup(options->address),
		.random = g_rand_new_with_seed(options->seed),
		.source = source,
		.claimants = g_ptr_array_new_with_free_func(claimant_free),
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.neighbours_deadline = NEVER,
	};
	node->name = g_strdup(federation->name);
	node_add_membership(node, &federation->membership, &federation_kind);
	federation->membership.name = "=claims";
	subscriber_init(&federation->wants, node, &demand_only);
	TAILQ_INIT(&federation->neighbours);
	federation->tunnels = tunnels_new(node, source);
	route_init(federation);
	for (const char *const *address = options->join; address && *address; address++)
		reach_add_seed(federation, *address);
	if (source)
		source_doubt_ownership(source);
	return federation;
}

void federation_claim(struct federation *federation, const char *const *prefixes)
{
	static const char *const the_rest[] = {"", NULL};
	const struct node *node = federation->node;
	const struct membership *overlay = source_membership(federation->source);
	struct claim_message claim = {.name = span_of(overlay->name),
	                              .address = span_of(federation->address),
	                              .node = node->host.id,
	                              .lineage = overlay->epoch,
	                              .version = (uint64_t)node->since_1970,
	                              .stale_after = node->stale_after};

	federation->prefixes = g_strdupv((GStrv)(prefixes && *prefixes ? prefixes : the_rest));
	for (const char *const *prefix = prefixes; prefix && *prefix; prefix++)
		source_note_setting(federation->source, "--owns %s", *prefix);
	federation->own = merge_adopt(
		federation, claim_new(&claim, g_strdupv(federation->prefixes), g_new0(char *, 1)));
	review_all(federation);
}

void federation_set_replica(struct federation *federation, struct replica *replica)
{
	federation->replica = replica;
	federation->knows_owners = false;
}

static struct claim *retirement_of(const struct claim *claim)
{
	struct claim_message message = claim_as_message(claim);

	message.version++;
	message.distance = DISTANCE_AWAY;
	return claim_new(&message, g_new0(char *, 1), g_new0(char *, 1));
}

/* A source that has been given another name gives the old one up. */
static void succeed_own_claim(struct federation *federation, const struct claim *former)
{
	if (strcmp(former->name, federation->own->claim->name) != 0)
		merge_adopt(federation, retirement_of(former));
	else
		merge_resume(federation, former);
}

void federation_save_with(struct federation *federation,
                          void (*save)(void *context, const char *text), void *context)
{
	federation->save = save;
	federation->save_context = context;
	review_save_claims(federation);
}

bool federation_restore(struct federation *federation, const char *saved, GError **error)
{
	g_autoptr(GPtrArray) claims = claims_parse(saved, error);
	g_autoptr(GError) rivalry = NULL;

	if (!claims)
		return false;
	succeed_own_claim(federation, claims->pdata[0]);
	g_ptr_array_remove_index(claims, 0);
	federation->has_heard_claims = true;
	if (!merge_offer(federation, claims, NULL, &rivalry) && rivalry)
		return error_set(error, "%s", rivalry->message);
	review_all(federation);
	return true;
}

void federation_recall(struct federation *federation, const char *saved)
{
	g_autoptr(GPtrArray) claims = claims_parse(saved, NULL);

	for (guint i = 0; claims && i < claims->len; i++)
		if (!claim_is_retired(claims->pdata[i]))
			reach_add_recalled(federation, claims->pdata[i]);
}

bool federation_knows_owners(const struct federation *federation)
{
	return federation->knows_owners;
}

bool federation_has_started(const struct federation *federation)
{
	return federation->membership.is_ready;
}

const char *federation_refusal(const struct federation *federation)
{
	const char *refusal = federation->refusal;

	for (guint i = 0; !refusal && i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->repository)
			refusal = repository_refusal(claimant_at(federation, i)->repository);
	return refusal;
}

bool federation_is_superseded(const struct federation *federation)
{
	return federation->is_superseded;
}

bool federation_retire(struct federation *federation, struct span name, GError **error)
{
	g_autofree char *text = g_strndup(name.bytes, name.length);
	const struct claimant *claimant = claimant_named(federation, text);

	if (!claimant || strlen(text) != name.length)
		return error_set(error, "there is no source called %s", quote_span(name).text);
	if (claim_is_retired(claimant->claim))
		return true;
	if (claimant->distance != DISTANCE_AWAY || reach_has_relay(federation, claimant->claim))
		return error_set(error, "the source %s is running, at %s; stop it first",
		                 quote(text).text, claimant->claim->address);
	merge_adopt(federation, retirement_of(claimant->claim));
	review_all(federation);
	return true;
}

bool federation_want(struct federation *federation, struct span subscription, GError **error)
{
	enum channel_kind kind =
		name_looks_like_pattern(subscription) ? CHANNEL_PATTERN : CHANNEL_ITEM;
	struct channel *channel = channel_open(federation->node, kind, subscription, error);

	if (!channel)
		return false;
	subscriber_add(&federation->wants, channel);
	channel_unref(federation->node, channel);
	return true;
}

void federation_leave(struct federation *federation)
{
	federation->is_leaving = true;
	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->repository)
			repository_leave(claimant_at(federation, i)->repository);
}

bool federation_has_left(const struct federation *federation)
{
	for (guint i = 0; i < federation->claimants->len; i++) {
		const struct repository *repository = claimant_at(federation, i)->repository;

		if (repository && !repository_has_left(repository))
			return false;
	}
	return federation->is_leaving;
}

GPtrArray *federation_sources(const struct federation *federation)
{
	GPtrArray *sources = g_ptr_array_new();

	for (guint i = 0; i < federation->claimants->len; i++)
		if (!claim_is_retired(claimant_at(federation, i)->claim))
			g_ptr_array_add(sources, claimant_at(federation, i));
	return sources;
}

GArray *federation_lineages(const struct federation *federation)
{
	GArray *lineages = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	for (guint i = 0; i < federation->claimants->len; i++)
		if (!claimant_is_tentative(federation, claimant_at(federation, i)))
			g_array_append_val(lineages, claimant_at(federation, i)->claim->lineage);
	return lineages;
}

const struct claimant *federation_source_named(const struct federation *federation,
                                               const char *name)
{
	const struct claimant *claimant = claimant_named(federation, name);

	return claimant && !claim_is_retired(claimant->claim) ? claimant : NULL;
}
