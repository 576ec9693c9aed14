#include "source/succession.h"

#include "core/protocol/limits.h"
#include "core/protocol/wire.h"
#include "source/members.h"

/* A member's delays are kept only to this many of the earliest members, the likeliest providers. */
enum { DELAYS_PER_MEMBER = 64 };

static member_id parent_of(const struct member *member)
{
	const struct member *parent = layout_parent(member->planned);

	return parent ? parent->id : MEMBER_NONE;
}

uint64_t succession_topology_digest(const struct source *source)
{
	uint64_t digest = source->membership.epoch;

	for (guint i = 1; i < source->members->len; i++) {
		const struct member *member = source->members->pdata[i];

		if (member_is_active(member))
			digest = (digest * 1000003 + member->id) * 1000003 + parent_of(member);
	}
	return digest;
}

static void put_number(GByteArray *topology, uint64_t number)
{
	uint8_t bytes[WIRE_NUMBER_SIZE];

	g_byte_array_append(topology, bytes, (guint)(wire_write_number(bytes, number) - bytes));
}

static void put_text(GByteArray *topology, const char *text)
{
	put_number(topology, strlen(text));
	g_byte_array_append(topology, (const uint8_t *)text, (guint)strlen(text));
}

static void put_member(GByteArray *topology, const struct member *member)
{
	put_number(topology, member->id);
	put_number(topology, member->node);
	put_text(topology, member->name);
	put_text(topology, member->address);
	put_number(topology, member->settings.degree);
	put_number(topology, (uint64_t)member->settings.send_cost);
	put_number(topology, (uint64_t)member->settings.stale_after);
}

/* The list of delays ends with MEMBER_NONE. The standby takes the leader's delays as its own. */
static void put_place(GByteArray *topology, const struct member *member)
{
	const GPtrArray *members = member->source->members;

	put_number(topology, parent_of(member));
	for (guint i = 0; i < DELAYS_PER_MEMBER && members->pdata[i] != member; i++) {
		const struct member *other = members->pdata[i];
		nanos delay = member_is_active(other)
		                      ? layout_measured_delay(member->planned, other->planned)
		                      : NEVER;

		if (delay != NEVER) {
			put_number(topology, other->id);
			put_number(topology, (uint64_t)delay);
		}
	}
	put_number(topology, MEMBER_NONE);
}

/*
 * Writes the epoch and the latest id; the members, ending with MEMBER_NONE; and then their places.
 */
GByteArray *succession_encode_topology(const struct source *source)
{
	const GPtrArray *members = source->members;
	GByteArray *topology = g_byte_array_new();

	/*
	 * Under source-based tagging only the leader knows what each member has, so all join
	 * afresh.
	 */
	if (source->membership.tagging == TAGGING_SOURCE)
		return topology;
	put_number(topology, source->membership.epoch);
	put_number(topology, source->last_id);
	for (guint i = 1; i < members->len; i++)
		if (member_is_active(members->pdata[i]))
			put_member(topology, members->pdata[i]);
	put_number(topology, MEMBER_NONE);
	for (guint i = 1; i < members->len; i++)
		if (member_is_active(members->pdata[i]))
			put_place(topology, members->pdata[i]);
	return topology;
}

static nanos read_duration(struct wire_reader *in)
{
	uint64_t duration = wire_read_number(in);

	return (nanos)MIN(duration, LONGEST_STALE_AFTER);
}

static bool expect_member(struct source *source, struct wire_reader *in)
{
	member_id id = wire_read_number(in);

	if (id == MEMBER_NONE || member_find(source, id))
		return false;
	node_id node = wire_read_number(in);
	struct join join;

	join.name = wire_read_bytes(in, NAME_MAX_LENGTH);
	join.address = wire_read_bytes(in, NAME_MAX_LENGTH);
	join.degree = wire_read_number(in) % (MAX_DEGREE + 1);
	join.send_cost = read_duration(in);
	join.stale_after = read_duration(in);
	if (in->is_short || in->is_malformed || source->members->len > MAX_REPOSITORIES)
		return false;
	struct member *member = members_add(source, id, &join);

	member->node = node;
	member->is_admitted = member->is_absent = member->is_awaited = true;
	layout_set_absent(member->planned, true);
	source->awaited_members++;
	return true;
}

static void read_place(struct member *member, struct wire_reader *in)
{
	const struct source *source = member->source;
	const struct member *parent = member_find(source, wire_read_number(in));

	layout_readmit(source->layout, member->planned, parent ? parent->planned : NULL);
	for (const struct member *other; (other = member_find(source, wire_read_number(in)));)
		layout_set_delay(source->layout, member->planned, other->planned,
		                 read_duration(in));
}

void succession_begin(struct source *source, struct span topology)
{
	struct wire_reader in = wire_reader_of(topology);
	uint64_t epoch = wire_read_number(&in);
	member_id last_id = wire_read_number(&in);

	layout_set_paused(source->layout, true);
	source->topology_epoch = epoch;
	/*
	 * Members may know of others that joined since the topology was made, so their ids are
	 * skipped.
	 */
	source->last_id = MAX(source->last_id, last_id + MAX_REPOSITORIES);
	while (expect_member(source, &in))
		continue;
	for (guint i = 1; i < source->members->len; i++)
		read_place(source->members->pdata[i], &in);
	/* The other half of --stale-after is left for moving the dependents of missing members. */
	source->awaits_members_until = succession_is_under_way(source)
	                                       ? source->node->now + source->node->stale_after / 2
	                                       : NEVER;
	layout_set_paused(source->layout, succession_is_under_way(source));
}

void succession_abdicate(struct source *source)
{
	GPtrArray *members = source->members;

	layout_set_paused(source->layout, true);
	link_close_all(&source->membership, NULL);
	source->awaited_members = 0;
	source->awaits_members_until = NEVER;
	for (guint i = 1; i < members->len; i++) {
		struct member *member = members->pdata[i];

		member->link = NULL;
		member->is_awaited = false;
	}
	while (members->len > 1)
		members_remove(members->pdata[members->len - 1]);
}

struct member *succession_find(const struct source *source, const struct join *join)
{
	struct member *member = member_find(source, join->former.identity);
	bool is_expected = member && member->is_awaited && !member->link &&
	                   join->former.epoch == source->topology_epoch &&
	                   span_equals(join->name, span_of(member->name));

	return is_expected ? member : NULL;
}

void succession_run_timers(struct source *source)
{
	if (source->awaits_members_until > source->node->now)
		return;
	source->awaits_members_until = NEVER;
	for (guint i = source->members->len; i-- > 1;) {
		struct member *member = source->members->pdata[i];

		if (member->link)
			continue;
		node_event(source->node, EVENT_LOST, member->name,
		           "lost %s: it did not come to this leader", member->name);
		members_lose(member, NULL);
	}
}
