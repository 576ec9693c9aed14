#include "source/absence.h"

#include "core/forwarding/catch_up.h"
#include "core/node.h"

/*
 * Whether the member is in touch, and so would suffer from an absent provider. A member that is
 * quiet too, or is only just back, was probably cut off together with that provider, which may then
 * soon be back as well.
 */
static bool would_notice_a_loss(const struct member *member)
{
	const struct link *link = member->link;

	if (!link || !member_is_present(member))
		return false;
	nanos now = link->node->now, limit = silence_limit(link->stale_after);

	return now - link->trunk->heard_at < limit / 4 * 3 &&
	       (!member->returned_at || now - member->returned_at > limit);
}

static bool keeps_dependents_waiting(const struct member *member)
{
	const struct source *source = member->source;

	if (source->node->now < member->awaited_until)
		return false;
	for (guint i = 0; i < source->members->len; i++) {
		const struct member *other = source->members->pdata[i];

		if (would_notice_a_loss(other) && layout_is_linked(member->planned, other->planned))
			return true;
	}
	return false;
}

static void give_up(struct member *member)
{
	link_fail(member->link, "it did not come back");
}

static void give_up_if_overdue(struct member *member)
{
	if (link_is_past_mending(member->link) || keeps_dependents_waiting(member))
		give_up(member);
}

void absence_begin(void *peer, enum link_break how, const char *cause)
{
	struct member *member = peer;
	struct source *source = member->source;
	struct link *link = member->link;

	if (!member_is_active(member) || !gauge_has_answer(&link->trunk->congestion.gauge)) {
		link_fail(link, cause);
		return;
	}
	node_event(source->node, how == LINK_SILENT ? EVENT_SILENT : EVENT_LOST, member->name,
	           "lost %s: %s", member->name, cause);
	member->is_absent = true;
	/*
	 * After a reset the member may be alive, so it gets as long as if it had gone silent. A
	 * killed process leaves a closed connection, so nobody waits after a close.
	 */
	member->awaited_until =
		how == LINK_RESET ? link->trunk->heard_at + silence_limit(link->stale_after) : 0;
	g_ptr_array_add(source->absent, member);
	layout_set_absent(member->planned, true);
	give_up_if_overdue(member);
	absence_make_room(source);
}

static struct member *find_returning(const struct source *source, const struct join *join)
{
	struct member *member = member_find(source, join->former.identity);
	bool is_same = member && join->former.epoch == source->membership.epoch &&
	               span_equals(join->name, span_of(member->name)) &&
	               span_equals(join->address, span_of(member->address));

	if (!is_same || !member->link || !member_is_active(member))
		return NULL;
	return gauge_has_answer(&member->link->trunk->congestion.gauge) ? member : NULL;
}

bool absence_end(struct link *link, const struct join *join)
{
	struct source *source = source_of(link->membership);
	struct member *member = find_returning(source, join);

	if (!member)
		return false;
	/* An attempt that was held up and abandoned must not displace a later one. */
	if (join->former.attempt <= member->latest_attempt) {
		link_close(link);
		return true;
	}
	g_autoptr(GArray) lost_slots = link_mend(member->link, link, join->former.taken);

	if (!lost_slots)
		return false;
	member->latest_attempt = join->former.attempt;
	member->returned_at = source->node->now;
	member->is_absent = false;
	g_ptr_array_remove(source->absent, member);
	layout_set_absent(member->planned, false);
	node_event(source->node, EVENT_BACK, member->name, "%s is back", member->name);
	struct welcome_back welcome = {
		member->link->taken,
		dependent_catch_up(member->link->dependent, lost_slots, join->former.vouched_at),
	};

	link_send_now(member->link,
	              &(struct message){MESSAGE_WELCOME_BACK, .welcome_back = welcome});
	trunk_resume(member->link->trunk);
	return true;
}

bool absence_free_a_place(struct source *source)
{
	if (source->absent->len == 0)
		return false;
	give_up(source->absent->pdata[0]);
	return true;
}

void absence_make_room(struct source *source)
{
	while (layout_lacks_room(source->layout) && absence_free_a_place(source))
		continue;
}

void absence_give_up_overdue(struct source *source)
{
	for (guint i = source->absent->len; i-- > 0;)
		give_up_if_overdue(source->absent->pdata[i]);
	absence_make_room(source);
}
