#include "source/members.h"

#include "core/forwarding/dependent.h"
#include "core/link/uplink.h"
#include "core/protocol/limits.h"
#include "source/absence.h"

#include <math.h>

/* Measuring every pair at once would make joining quadratic. The rest follow with the ticks. */
enum { DEFAULT_FIRST_PROBES = 16, MEMBERS_PER_PROBE = 16, STALE_AFTERS_PER_FRUGAL_PROBE = 64 };
/* A known delay seldom changes, so its pair is probed only once in so many turns. */
enum { TURNS_PER_REPEATED_PROBE = 8 };

static void send_assignment(void *source, const struct assignment *assignment)
{
	const struct member *member = assignment->member;
	const struct member *provider = assignment->provider;
	const struct item *item = assignment->item;
	struct assign assign = {item->name, assignment->number,
	                        provider ? provider->id : MEMBER_NONE,
	                        span_of(provider ? provider->address : ""), assignment->terms};

	(void)source;
	link_send(member->link, &(struct message){MESSAGE_ASSIGN, .assign = assign});
}

static void forget_item(void *source, void *item)
{
	(void)source;
	((struct source_item *)item)->planned = NULL;
	item_tidy_later(item);
}

static struct member *add_member(struct source *source, const struct join *join)
{
	struct member *member = member_create(source, join->name, join->address);
	struct member_settings settings = {(unsigned)join->degree, join->send_cost,
	                                   join->stale_after ? join->stale_after
	                                                     : source->node.stale_after};

	member->planned = layout_add_member(source->layout, member, &settings);
	g_ptr_array_add(source->members, member);
	g_hash_table_insert(source->members_by_id, &member->id, member);
	return member;
}

void members_init(struct source *source, const struct source_options *options)
{
	struct layout_host host = {source, send_assignment, forget_item};
	struct join itself = {span_of("source"), span_of(options->address), options->node.degree,
	                      options->node.send_cost, .stale_after = options->node.stale_after};

	source->layout = layout_new(&options->layout, &host);
	source->members = g_ptr_array_new_with_free_func((GDestroyNotify)member_destroy);
	source->members_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	source->absent = g_ptr_array_new();
	source->first_probes = options->first_probes ? options->first_probes : DEFAULT_FIRST_PROBES;
	source->random = g_rand_new_with_seed((guint32)options->epoch);
	add_member(source, &itself)->is_admitted = true;
}

void members_clear(struct source *source)
{
	layout_free(source->layout);
	g_hash_table_unref(source->members_by_id);
	g_ptr_array_unref(source->members);
	g_ptr_array_unref(source->absent);
	g_rand_free(source->random);
}

static void take_out_of_layout(struct member *member)
{
	if (member->planned)
		layout_remove_member(member->source->layout, g_steal_pointer(&member->planned));
}

/*
 * Tells the member's providers that it is given up. It may be alive and still draw on them, while
 * its places there are about to go to others.
 */
static void dismiss(const struct member *member)
{
	const GPtrArray *members = member->source->members;

	for (guint i = 0; i < members->len; i++) {
		const struct member *other = members->pdata[i];

		if (other->link && other->planned &&
		    layout_is_linked(other->planned, member->planned))
			link_send(other->link,
			          &(struct message){MESSAGE_DISMISS, .dismiss.member = member->id});
	}
}

void members_lose(void *peer, const char *cause)
{
	struct member *member = peer;
	struct source *source = member->source;

	if (member_is_present(member))
		node_log(&source->node, "lost %s: %s", member->name, cause);
	member->link = NULL;
	if (member->planned)
		dismiss(member);
	take_out_of_layout(member);
	g_hash_table_remove(source->members_by_id, &member->id);
	g_ptr_array_remove(source->absent, member);
	g_ptr_array_remove(source->members, member);
}

static void refuse(struct link *link, const char *reason)
{
	node_log(link->node, "turned a repository away: %s", reason);
	link_send_now(link, &(struct message){MESSAGE_REFUSE, .refuse.reason = span_of(reason)});
	link_fail(link, reason);
}

static bool claim_name(struct source *source, const struct join *join, GError **error)
{
	for (guint i = 0; i < source->members->len; i++) {
		struct member *namesake = source->members->pdata[i];

		if (!namesake->planned || !span_equals(join->name, span_of(namesake->name)))
			continue;
		bool is_same =
			namesake->link && span_equals(join->address, span_of(namesake->address));

		if (!is_same && !namesake->is_absent)
			return error_set(error,
			                 "the name %s is taken by the node at %s; choose "
			                 "another with --name",
			                 quote_span(join->name).text, namesake->address);
		link_fail(namesake->link, "it is joining again");
		break;
	}
	return true;
}

static bool may_join(struct source *source, const struct join *join, GError **error)
{
	if (!name_check(join->name, error) || !name_check(join->address, error))
		return false;
	if (name_is_expression(join->name) || name_is_expression(join->address))
		return error_set(error, "a repository's name or address may not start with \"=\"");
	if (join->degree > MAX_DEGREE)
		return error_set(error, "the degree may be at most %d", MAX_DEGREE);
	if (source->members->len > MAX_REPOSITORIES && !absence_free_a_place(source))
		return error_set(error, "the overlay has reached its limit of %d repositories",
		                 MAX_REPOSITORIES);
	return claim_name(source, join, error);
}

static void probe(const struct member *member, const struct member *target)
{
	link_send(member->link, &(struct message){MESSAGE_PROBE,
	                                          .probe = {target->id, span_of(target->address)}});
}

/* The earliest members are the nearest to the source, and the likeliest providers. */
static void send_first_probes(struct member *newcomer)
{
	const struct source *source = newcomer->source;

	for (guint i = 0; i < source->members->len && newcomer->probes_due < source->first_probes;
	     i++) {
		if (member_is_present(source->members->pdata[i])) {
			probe(newcomer, source->members->pdata[i]);
			newcomer->probes_due++;
		}
	}
}

static void take_join(struct link *link, const struct join *join)
{
	struct node *node = link->node;
	g_autoptr(GError) error = NULL;

	if (absence_end(link, join))
		return;
	if (!may_join(source_of(node), join, &error)) {
		refuse(link, error->message);
		return;
	}
	struct member *member = add_member(source_of(node), join);

	member->link = link;
	link->peer = member;
	link_allow_mending(link);
	dependent_attach(link, join->stale_after ? join->stale_after : node->stale_after);
	link_send_now(
		link,
		&(struct message){MESSAGE_WELCOME,
	                          .welcome = {member->id, node->membership.epoch, node->stale_after,
	                                      node->membership.tagging == TAGGING_SOURCE}});
	send_first_probes(member);
}

static void refuse_place(const struct member *member)
{
	refuse(member->link, layout_is_shut_out(member->source->layout, member->planned)
	                             ? "only repositories with a longer --stale-after have room "
	                               "for it; raise its "
	                               "--stale-after, or the source's --degree"
	                             : "no node has room for another dependent; raise --degree");
}

static void place(struct member *member)
{
	struct source *source = member->source;

	while (!layout_admit(source->layout, member->planned)) {
		if (absence_free_a_place(source))
			continue;
		refuse_place(member);
		return;
	}
	member->is_admitted = true;
	link_send(member->link, &(struct message){.kind = MESSAGE_PLACED});
	node_log(&source->node, "%s has joined, at level %u", member->name,
	         layout_level(source->layout, member->planned));
}

static bool is_under_load(const struct member *member)
{
	return member->load.lag > 0 || (member->link && member->link->congestion.limit.rate > 0);
}

/* A round trip under load includes a queue, so it can show only that a path is shorter. */
static void set_delay(const struct member *a, const struct member *b, nanos delay)
{
	if (delay != NEVER && (is_under_load(a) || is_under_load(b)))
		delay = MIN(delay, layout_measured_delay(a->planned, b->planned));
	layout_set_delay(a->source->layout, a->planned, b->planned, delay);
}

/* A newcomer states its needs before it answers a probe, so it is placed with all of them known. */
static void take_delay(struct member *member, const struct delay *delay)
{
	struct source *source = member->source;
	struct member *other = g_hash_table_lookup(source->members_by_id, &delay->member);

	if (!member->planned)
		return;
	if (other && delay->one_way == NEVER)
		member->cut_off_at = other->cut_off_at = source->node.now;
	if (other && other != member && other->planned)
		set_delay(member, other, delay->one_way);
	if (!member->is_admitted && --member->probes_due == 0)
		place(member);
}

static void take_load(struct member *member, const struct load *load)
{
	member->load = *load;
	if (member->planned)
		layout_set_load(member->source->layout, member->planned, load,
		                member->link ? uplink_own_rate(member->link) : 0);
}

static void renew_delay_to_source(const struct member *member)
{
	const struct member *itself = member->source->members->pdata[0];
	const struct gauge *gauge = &member->link->congestion.gauge;

	if (member_is_active(member) && gauge_has_answer(gauge))
		set_delay(member, itself, gauge_round_trip(gauge) / 2);
}

static void take_overload(const struct member *member, nanos lag)
{
	if (member->planned)
		layout_overloaded(member->source->layout, member->planned, lag);
}

void members_overloaded(struct node *node, nanos lag)
{
	take_overload(source_of(node)->members->pdata[0], lag);
}

static bool take_message(struct link *link, const struct message *message)
{
	struct member *member = link->peer;

	if (!member && message->kind == MESSAGE_JOIN) {
		take_join(link, &message->join);
	} else if (!member) {
		return false;
	} else if (message->kind == MESSAGE_DELAY) {
		take_delay(member, &message->delay);
	} else if (message->kind == MESSAGE_LOAD) {
		take_load(member, &message->load);
		renew_delay_to_source(member);
	} else if (message->kind == MESSAGE_OVERLOAD) {
		take_overload(member, message->overload.lag);
	} else if (message->kind == MESSAGE_LEAVE) {
		node_log(link->node, "%s is leaving", member->name);
		take_out_of_layout(member);
	} else {
		return member_take_demand(member, message);
	}
	return true;
}

bool members_receive(struct link *link, const struct message *message)
{
	struct source *source = source_of(link->node);
	bool is_sound = take_message(link, message);

	absence_make_room(source);
	return is_sound;
}

static struct member *any_member(const struct source *source)
{
	return source->members
	        ->pdata[g_rand_int_range(source->random, 0, (gint)source->members->len)];
}

/* A probe opens a connection, which a thin or metered link can afford only now and then. */
static bool may_be_probed(const struct member *member)
{
	const struct node *node = &member->source->node;
	const struct link *link = member->link;

	if (!link || !member_is_present(member))
		return false;
	bool is_frugal = link->congestion.limit.rate > 0 || link->stale_after > node->stale_after;
	bool was_cut_off =
		member->cut_off_at && node->now - member->cut_off_at < 8 * link->stale_after;

	return !is_frugal || (node->now - member->probed_at) /
	                                     (was_cut_off ? 1 : STALE_AFTERS_PER_FRUGAL_PROBE) >=
	                             link->stale_after;
}

static bool is_worth_probing(const struct member *member, const struct member *target)
{
	if (member == target || !may_be_probed(member) || !may_be_probed(target))
		return false;
	return layout_measured_delay(member->planned, target->planned) == NEVER ||
	       g_rand_int_range(member->source->random, 0, TURNS_PER_REPEATED_PROBE) == 0;
}

double source_probe_rate(const struct source *source)
{
	double count = source->members->len, repositories = count - 1;
	double share_of_pairs = repositories * (repositories - 1) / (count * count);

	return ceil(count / MEMBERS_PER_PROBE) * share_of_pairs / TURNS_PER_REPEATED_PROBE /
	       nanos_to_seconds(node_tick_interval(&source->node));
}

/*
 * Finds a member that has had no place for --stale-after. It is given that long because a repair
 * may soon free one.
 */
static struct member *find_shut_out(const struct source *source)
{
	struct member *found = NULL;

	for (guint i = 1; i < source->members->len; i++) {
		struct member *member = source->members->pdata[i];

		if (!member_is_active(member) ||
		    !layout_is_shut_out(source->layout, member->planned))
			member->placeable_at = source->node.now;
		else if (member->link &&
		         source->node.now - member->placeable_at > member->link->stale_after)
			found = member;
	}
	return found;
}

void members_tick(struct node *node)
{
	struct source *source = source_of(node);
	struct node_stats stats = node_stats(node);

	take_load(source->members->pdata[0], &stats.load);
	absence_give_up_overdue(source);
	struct member *shut_out = find_shut_out(source);

	if (shut_out)
		refuse_place(shut_out);
	for (guint i = 0; i < source->members->len; i += MEMBERS_PER_PROBE) {
		struct member *member = any_member(source);
		struct member *target = any_member(source);

		if (is_worth_probing(member, target)) {
			member->probed_at = target->probed_at = node->now;
			probe(member, target);
		}
	}
}
