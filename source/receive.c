#include "source/receive.h"

#include "core/forwarding/dependent.h"
#include "source/absence.h"
#include "source/admission.h"
#include "source/delegates.h"
#include "source/members.h"
#include "source/planning.h"
#include "source/probes.h"
#include "source/succession.h"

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

/* Closing the link without a reason makes the repository try again soon. */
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

static bool take_message(struct member *member, const struct message *message)
{
	switch (message->kind) {
	case MESSAGE_DELAY:
		take_delay(member, &message->delay);
		return true;
	case MESSAGE_LOAD:
		member_take_load(member, &message->load);
		probes_renew_delay_to_source(member);
		return true;
	case MESSAGE_OVERLOAD:
		member_take_overload(member, message->overload.lag);
		return true;
	case MESSAGE_ALL_KEPT:
		members_stop_awaiting(member);
		return true;
	case MESSAGE_LEAVE:
		node_event(member->source->node, EVENT_LEFT, member->name, "%s is leaving",
		           member->name);
		members_take_out_of_layout(member);
		return true;
	case MESSAGE_PLAN_PART:
	case MESSAGE_PLAN_REQUEST:
		return planning_take_message(member, message);
	case MESSAGE_NEED:
		return delegates_take_need(member, &message->need) ||
		       member_take_demand(member, message);
	default:
		return member_take_demand(member, message);
	}
}

bool source_receive(struct link *link, const struct message *message)
{
	struct source *source = source_of(link->membership);
	bool is_in_place = true;

	if (link->peer)
		is_in_place = take_message(link->peer, message);
	else if (message->kind == MESSAGE_JOIN)
		take_join(link, &message->join);
	else
		is_in_place = false;
	absence_make_room(source);
	return is_in_place;
}
