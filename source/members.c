#include "source/members.h"

#include "source/absence.h"
#include "source/admission.h"
#include "source/planning.h"
#include "source/probes.h"
#include "source/shortage.h"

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

void members_take_out_of_layout(struct member *member)
{
	planning_forget_member(member);
	if (member->planned)
		layout_remove_member(member->source->layout, g_steal_pointer(&member->planned));
}

/*
 * Tells the member's providers that it has been given up. It may be alive and still draw on them,
 * while its places there are about to go to others.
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

void members_stop_awaiting(struct member *member)
{
	struct source *source = member->source;

	if (!member->is_awaited)
		return;
	member->is_awaited = false;
	if (--source->awaited_members > 0)
		return;
	source->awaits_members_until = NEVER;
	layout_set_paused(source->layout, false);
}

void members_remove(struct member *member)
{
	struct source *source = member->source;

	members_take_out_of_layout(member);
	members_stop_awaiting(member);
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

void members_overloaded(struct membership *membership, nanos lag)
{
	member_take_overload(source_of(membership)->members->pdata[0], lag);
}

void members_tick(struct membership *membership)
{
	struct source *source = source_of(membership);
	struct node_stats stats = node_stats(membership->node);

	member_take_load(source->members->pdata[0], &stats.load);
	absence_give_up_overdue(source);
	for (guint i = 1; i < source->members->len; i++)
		admission_place_early(source->members->pdata[i]);
	admission_refuse_shut_out(source);
	probes_tick(source);
	planning_tick(source);
	shortage_check(source);
}
