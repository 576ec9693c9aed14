#include "federation/neighbour.h"

#include "core/protocol/limits.h"
#include "source/source.h"

/* What a neighbour has said of a source. It may mean a namesake of the one that this node knows. */
struct sighting {
	node_id node;
	enum distance distance;
};

struct neighbour *neighbour_new(struct federation *federation, enum neighbour_kind kind)
{
	struct neighbour *neighbour = g_new(struct neighbour, 1);

	*neighbour = (struct neighbour){
		.federation = federation,
		.kind = kind,
		.retry_at = NEVER,
		.prefixes = g_ptr_array_new_with_free_func(g_free),
		.standbys = g_ptr_array_new_with_free_func(g_free),
		.offered = g_ptr_array_new_with_free_func((GDestroyNotify)claim_free),
		.sightings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	/* Callers may be thousands, so they come last, where a search for the others can stop. */
	if (kind == NEIGHBOUR_CALLER)
		TAILQ_INSERT_TAIL(&federation->neighbours, neighbour, entry);
	else
		TAILQ_INSERT_HEAD(&federation->neighbours, neighbour, entry);
	return neighbour;
}

void neighbour_free(struct neighbour *neighbour)
{
	TAILQ_REMOVE(&neighbour->federation->neighbours, neighbour, entry);
	g_ptr_array_unref(neighbour->prefixes);
	g_ptr_array_unref(neighbour->standbys);
	g_ptr_array_unref(neighbour->offered);
	g_hash_table_unref(neighbour->sightings);
	g_free(neighbour->address);
	g_free(neighbour->name);
	g_free(neighbour->rivalry);
	g_free(neighbour);
}

void neighbour_close(struct neighbour *neighbour)
{
	g_clear_pointer(&neighbour->link, link_close);
	neighbour_free(neighbour);
}

void neighbour_dial_at(struct neighbour *neighbour, nanos time)
{
	struct federation *federation = neighbour->federation;

	if (neighbour->link || neighbour->is_itself)
		return;
	neighbour->retry_at = MIN(neighbour->retry_at, MAX(time, AT_ONCE));
	federation->neighbours_deadline = MIN(federation->neighbours_deadline, neighbour->retry_at);
}

static void tell_claim(struct link *link, const struct claimant *claimant)
{
	struct message message = {MESSAGE_CLAIM, .claim = claim_as_message(claimant->claim)};

	for (GStrv prefix = claimant->claim->prefixes; *prefix; prefix++)
		link_send_now(link,
		              &(struct message){MESSAGE_PREFIX, .prefix.text = span_of(*prefix)});
	for (GStrv address = claimant->claim->standbys; *address; address++)
		link_send_now(link, &(struct message){MESSAGE_STANDBY,
		                                      .standby.address = span_of(*address)});
	message.claim.distance = claimant->distance;
	link_send_now(link, &message);
}

/* Claims never wait for room, so that they arrive before what follows from them. */
static void tell_changes(struct neighbour *neighbour)
{
	const struct federation *federation = neighbour->federation;

	for (guint i = 0; i < federation->claimants->len; i++)
		if (claimant_at(federation, i)->changed > neighbour->told &&
		    !claimant_is_tentative(federation, claimant_at(federation, i)))
			tell_claim(neighbour->link, claimant_at(federation, i));
	link_send_now(neighbour->link,
	              &(struct message){MESSAGE_CLAIMS_END,
	                                .claims_end.knows_owners = federation->knows_owners});
	neighbour->told = federation->changes;
}

void neighbour_note_answer(struct neighbour *neighbour)
{
	if (neighbour->is_told_nothing)
		tell_changes(neighbour);
	neighbour->is_told_nothing = false;
	neighbour->failures = 0;
}

void neighbour_tell(struct neighbour *neighbour)
{
	if (neighbour->link && !neighbour->is_told_nothing &&
	    neighbour->told < neighbour->federation->changes)
		tell_changes(neighbour);
}

static void adopt_link(struct neighbour *neighbour, struct link *link)
{
	neighbour->link = link;
	neighbour->linked_at = link->node->now;
	neighbour->retry_at = NEVER;
	link->peer = neighbour;
	link->liveness = LINK_PASSIVE;
}

/* A source that has restarted has a new identity, so any node with its name will do. */
void neighbour_open(struct neighbour *neighbour, struct trunk *trunk)
{
	struct membership *membership = &neighbour->federation->membership;
	const struct claim *claim = neighbour->claimant ? neighbour->claimant->claim : NULL;
	const char *name = claim ? claim->name : neighbour->name;
	struct contact contact = {.node = claim ? claim->node : neighbour->node,
	                          .address = claim ? claim->address : neighbour->address,
	                          .longest_handshake = LONGEST_HANDSHAKE,
	                          .takes_any_node = neighbour->kind != NEIGHBOUR_CALLED_BACK};

	adopt_link(neighbour, trunk ? link_open(membership, trunk, NULL)
	                            : link_connect(membership, &contact, NULL));
	link_send_now(
		neighbour->link,
		&(struct message){MESSAGE_MEET,
	                          .meet = {span_of(name ? name : ""), contact.node,
	                                   span_of(trunk ? neighbour->federation->address : "")}});
	neighbour->is_told_nothing = neighbour->failures >= EAGER_DIALS;
	if (!neighbour->is_told_nothing)
		tell_changes(neighbour);
}

struct neighbour *neighbour_accept(struct link *link, const struct message *message)
{
	struct federation *federation = federation_of(link->membership);
	const char *name = federation->source ? source_membership(federation->source)->name : "";

	if (message->kind != MESSAGE_MEET ||
	    (message->meet.source.length > 0 && !span_equals(message->meet.source, span_of(name))))
		return NULL;
	struct neighbour *neighbour = neighbour_new(federation, NEIGHBOUR_CALLER);

	neighbour->expected = message->meet.expected;
	neighbour->node = link->trunk->other;
	if (trunk_is_tunnel(link->trunk) && name_check(message->meet.address, NULL))
		neighbour->address =
			g_strndup(message->meet.address.bytes, message->meet.address.length);
	adopt_link(neighbour, link);
	tell_changes(neighbour);
	return neighbour;
}

void neighbour_forget_link(struct neighbour *neighbour)
{
	neighbour->link = NULL;
	neighbour->is_met = neighbour->is_offering = false;
	neighbour->told = 0;
	g_ptr_array_set_size(neighbour->prefixes, 0);
	g_ptr_array_set_size(neighbour->standbys, 0);
	g_ptr_array_set_size(neighbour->offered, 0);
	g_hash_table_remove_all(neighbour->sightings);
}

static gboolean has_name(gconstpointer claim, gconstpointer name)
{
	return !strcmp(((const struct claim *)claim)->name, name);
}

static GStrv take_texts(GPtrArray *texts)
{
	g_ptr_array_add(texts, NULL);
	return (GStrv)g_ptr_array_steal(texts, NULL);
}

static bool add_text(GPtrArray *texts, struct span text, guint limit)
{
	g_ptr_array_add(texts, g_strndup(text.length ? text.bytes : "", text.length));
	return texts->len <= limit;
}

static bool take_offer(struct neighbour *neighbour, const struct claim_message *message)
{
	struct claim *claim = claim_new(message, take_texts(neighbour->prefixes),
	                                take_texts(neighbour->standbys));
	struct sighting sighting = {claim->node, claim->distance};
	guint place;

	if (!claim_check(claim, NULL) || claim->distance > DISTANCE_AWAY ||
	    g_hash_table_size(neighbour->sightings) > MAX_SOURCES) {
		claim_free(claim);
		return false;
	}
	if (g_ptr_array_find_with_equal_func(neighbour->offered, claim->name, has_name, &place))
		g_ptr_array_remove_index(neighbour->offered, place);
	g_ptr_array_add(neighbour->offered, claim);
	g_hash_table_insert(neighbour->sightings, g_strdup(claim->name),
	                    g_memdup2(&sighting, sizeof(sighting)));
	return true;
}

bool neighbour_take_claim(struct neighbour *neighbour, const struct message *message)
{
	neighbour->is_offering = true;
	if (message->kind == MESSAGE_CLAIM)
		return take_offer(neighbour, &message->claim);
	if (message->kind == MESSAGE_STANDBY)
		return add_text(neighbour->standbys, message->standby.address, MAX_REPLICAS);
	return message->kind == MESSAGE_PREFIX &&
	       add_text(neighbour->prefixes, message->prefix.text, MAX_PREFIXES);
}

enum distance neighbour_distance(const struct neighbour *neighbour, const struct claim *claim)
{
	const struct sighting *sighting = g_hash_table_lookup(neighbour->sightings, claim->name);

	return sighting && sighting->node == claim->node ? sighting->distance : DISTANCE_AWAY;
}
