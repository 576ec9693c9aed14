#include "source/members.h"

#include "core/forwarding/dependent.h"
#include "core/link/uplink.h"
#include "source/absence.h"
#include "source/admission.h"
#include "source/delegates.h"
#include "source/planning.h"
#include "source/probes.h"
#include "source/shortage.h"
#include "source/succession.h"

static void send_assignment(G_GNUC_UNUSED void *source, const struct assignment *assignment)
{
	const struct item *item = assignment->item;

	member_assign(assignment->member, item->name, assignment->provider, assignment->number,
	              &assignment->terms);
}

static void forget_item(G_GNUC_UNUSED void *source, void *item)
{
	followed_item_of(item)->planned = NULL;
	item_tidy_later(item);
}

struct member *members_add(struct source *source, member_id id, const struct join *join)
{
	struct member *member = member_create(source, id, join->name, join->address);

	member->settings = (struct member_settings){(unsigned)join->degree, join->send_cost,
	                                            join->stale_after};
	member->planned = layout_add_member(source->layout, member, &member->settings);
	g_ptr_array_add(source->members, member);
	g_hash_table_insert(source->members_by_id, &member->id, member);
	return member;
}

void members_init(struct source *source, const struct source_options *options)
{
	struct layout_host host = {source, send_assignment, forget_item, &source->node->work};
	struct join itself = {span_of(source->name), span_of(options->address),
	                      source->node->options.degree, source->node->options.send_cost,
	                      .stale_after = source->node->stale_after};

	source->layout = layout_new(&options->layout, &host);
	source->members = g_ptr_array_new_with_free_func((GDestroyNotify)member_destroy);
	source->members_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	source->absent = g_ptr_array_new();
	planning_init(source, options);
	source->first_probes = options->first_probes ? options->first_probes : DEFAULT_FIRST_PROBES;
	source->random = g_rand_new_with_seed((guint32)options->epoch);
	source->awaits_members_until = NEVER;
	struct member *member = members_add(source, ++source->last_id, &itself);

	member->is_admitted = true;
	member->node = source->node->host.id;
}

void members_clear(struct source *source)
{
	planning_clear(source);
	layout_free(source->layout);
	g_hash_table_unref(source->members_by_id);
	g_ptr_array_unref(source->members);
	g_ptr_array_unref(source->absent);
	g_rand_free(source->random);
}

static void take_out_of_layout(struct member *member)
{
	planning_forget_member(member);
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

void members_remove(struct member *member)
{
	struct source *source = member->source;

	take_out_of_layout(member);
	succession_stop_awaiting(member);
	g_hash_table_remove(source->members_by_id, &member->id);
	g_ptr_array_remove(source->absent, member);
	g_ptr_array_remove(source->members, member);
}

void members_lose(void *peer, const char *cause)
{
	struct member *member = peer;
	struct source *source = member->source;

	if (member_is_present(member))
		node_event(source->node, EVENT_LOST, member->name, "lost %s: %s", member->name,
		           cause);
	member->link = NULL;
	if (member->planned)
		dismiss(member);
	members_remove(member);
}

static void welcome(struct member *member, struct link *link)
{
	const struct source *source = member->source;
	struct welcome welcome = {member->id, source->membership.epoch,
	                          source->membership.tagging == TAGGING_SOURCE,
	                          .lineage = source->replica ? source->history : 0,
	                          .keeps_place = member->is_awaited};

	member->link = link;
	member->node = link->trunk->other;
	member->is_absent = false;
	layout_set_absent(member->planned, false);
	link->peer = member;
	layout_set_tunnelled(member->source->layout, member->planned, trunk_is_tunnel(link->trunk));
	link_allow_mending(link);
	dependent_attach(link, member->settings.stale_after);
	link_send_now(link, &(struct message){MESSAGE_WELCOME, .welcome = welcome});
}

/* A repository that is sent away without a reason tries again soon. */
static void take_join(struct link *link, const struct join *join)
{
	struct source *source = source_of(link->membership);
	struct member *member = succession_find(source, join);

	if (!source->is_passive && !member && absence_end(link, join))
		return;
	if (source->is_passive || (!member && succession_is_under_way(source))) {
		link_close(link);
	} else if (member) {
		welcome(member, link);
	} else if (admission_check(link, join)) {
		member = members_add(source, ++source->last_id, join);
		welcome(member, link);
		probes_start(member);
	}
}

/* A newcomer states its needs before it answers a probe, so it is placed with all of them known. */
static void take_delay(struct member *member, const struct delay *delay)
{
	if (!member->planned)
		return;
	probes_take_delay(member, delay);
	if (!member->is_admitted && --member->probes_due == 0)
		admission_place(member);
	else
		admission_place_early(member);
}

static void take_load(struct member *member, const struct load *load)
{
	member->load = *load;
	member->load_at = member->source->node->now;
	if (member->load_at >= member->history.next_at)
		load_history_add(&member->history, load, member->load_at);
	if (member->planned)
		layout_set_load(member->source->layout, member->planned, load,
		                member->link ? uplink_own_rate(member->link->trunk) : 0);
}

static void take_overload(const struct member *member, nanos lag)
{
	if (member->planned)
		layout_overloaded(member->source->layout, member->planned, lag);
}

void members_overloaded(struct membership *membership, nanos lag)
{
	take_overload(source_of(membership)->members->pdata[0], lag);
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
		probes_renew_delay_to_source(member);
	} else if (message->kind == MESSAGE_OVERLOAD) {
		take_overload(member, message->overload.lag);
	} else if (message->kind == MESSAGE_ALL_KEPT) {
		succession_stop_awaiting(member);
	} else if (message->kind == MESSAGE_LEAVE) {
		node_event(link->node, EVENT_LEFT, member->name, "%s is leaving", member->name);
		take_out_of_layout(member);
	} else if (message->kind == MESSAGE_PLAN_PART || message->kind == MESSAGE_PLAN_REQUEST) {
		return planning_take_message(member, message);
	} else if (message->kind != MESSAGE_NEED || !delegates_take_need(member, &message->need)) {
		return member_take_demand(member, message);
	}
	return true;
}

bool members_receive(struct link *link, const struct message *message)
{
	struct source *source = source_of(link->membership);
	bool is_sound = take_message(link, message);

	absence_make_room(source);
	return is_sound;
}

void members_tick(struct membership *membership)
{
	struct source *source = source_of(membership);
	struct node_stats stats = node_stats(membership->node);

	take_load(source->members->pdata[0], &stats.load);
	absence_give_up_overdue(source);
	for (guint i = 1; i < source->members->len; i++)
		admission_place_early(source->members->pdata[i]);
	admission_refuse_shut_out(source);
	probes_tick(source);
	planning_tick(source);
	shortage_check(source);
}
