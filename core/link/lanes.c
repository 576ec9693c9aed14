#include "core/link/lanes.h"

#include "core/protocol/limits.h"

/*
 * Ends a trunk whose transport is gone. The loop starts afresh each time, as the owner of a link
 * may close the trunk's other links, or open new ones.
 */
static void end_links(struct trunk *trunk, bool may_open_again, enum link_break how,
                      const char *cause)
{
	trunk->transport = NULL;
	trunk->is_full = trunk->is_breaking = true;
	for (struct link *link; (link = TAILQ_FIRST(&trunk->links));)
		if (!may_open_again || !link_open_again(link))
			link_break(link, how, cause);
	trunk_free(trunk);
}

void trunk_break(struct trunk *trunk, enum link_break how, const char *cause)
{
	end_links(trunk, trunk->is_greeted && how != LINK_SILENT, how, cause);
}

void trunk_reset(struct trunk *trunk, enum link_break how, const char *cause)
{
	trunk->host->reset(trunk->transport);
	end_links(trunk, false, how, cause);
}

void trunk_fail(struct trunk *trunk, const char *cause)
{
	struct link *link;

	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		link->can_be_mended = false;
	trunk_hang_up(trunk);
	end_links(trunk, false, LINK_CLOSED, cause);
}

static void give_way(struct trunk *dialled)
{
	dialled->host->reset(dialled->transport);
	end_links(dialled, true, LINK_RESET, "another connection has taken its place");
}

/*
 * Of two trunks that were dialled at once, the node with the lower id keeps its own. One that has
 * long had no answer may never get one, as when the other node is behind NAT.
 */
static bool has_precedence(const struct trunk *dialled)
{
	const struct node *node = dialled->node;

	return node->host.id < dialled->other && trunk_is_connected(dialled) &&
	       node->now - dialled->heard_at < node->stale_after / 2;
}

static void take_call(struct trunk *trunk, const struct greeting *greeting)
{
	node_id own = trunk->node->host.id;
	struct trunk *rival = greeting->is_apart ? NULL : trunk_find(trunk->node, greeting->node);

	if (rival && (rival->is_greeted || trunk_is_tunnel(rival) != trunk_is_tunnel(trunk)))
		rival = NULL;
	trunk_greet(trunk);
	if (greeting->node == own || (rival && has_precedence(rival))) {
		trunk_free(trunk);
		return;
	}
	trunk->other = greeting->node;
	trunk->is_apart = greeting->is_apart;
	trunk->is_greeted = true;
	if (rival)
		give_way(rival);
}

static void take_reply(struct trunk *trunk, const struct greeting *greeting)
{
	const struct node *node = trunk->node;

	if (greeting->node == node->host.id) {
		trunk_reset(trunk, LINK_CLOSED, TRUNK_LEADS_BACK);
		return;
	}
	/* A call that did not know whom it would reach may turn out to be a second one. */
	const struct trunk *rival = trunk->other == greeting->node || trunk->is_apart
	                                    ? NULL
	                                    : trunk_find(node, greeting->node);

	trunk->other = greeting->node;
	trunk->is_greeted = true;
	if (rival && rival->is_greeted && !trunk_is_tunnel(rival) &&
	    (rival->is_dialled || !has_precedence(trunk)))
		give_way(trunk);
}

static struct membership *membership_named(const struct node *node, struct span name)
{
	struct membership *membership;

	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->name && span_equals(span_of(membership->name), name))
			break;
	return membership;
}

static bool take_open(struct trunk *trunk, struct span overlay, node_id expected)
{
	struct membership *membership = membership_named(trunk->node, overlay);
	struct lane *lane = trunk_lane(trunk, trunk->input_lane);

	if (lane->link || lane->is_closing || trunk->input_lane % 2 != trunk->is_dialled)
		return false;
	if (membership && (!expected || expected == trunk->node->host.id)) {
		link_accept(membership, trunk, trunk->input_lane);
	} else {
		lane->is_closing = true;
		trunk_send_in_lane(trunk, trunk->input_lane,
		                   &(struct message){.kind = MESSAGE_CLOSE});
	}
	return true;
}

static void take_close(struct trunk *trunk)
{
	struct lane *lane = trunk_lane(trunk, trunk->input_lane);

	lane->is_closing = lane->link != NULL;
	if (lane->link)
		link_break(lane->link, LINK_CLOSED, "it closed the link");
}

static void take_greeting(struct trunk *trunk, const struct greeting *greeting)
{
	if (name_check(greeting->name, NULL))
		trunk->other_name = g_strndup(greeting->name.bytes, greeting->name.length);
	(trunk->is_dialled ? take_reply : take_call)(trunk, greeting);
}

static bool take_message(struct trunk *trunk, const struct message *message)
{
	if (trunk->is_greeted == (message->kind == MESSAGE_GREETING))
		return false;
	if (message->kind == MESSAGE_OPEN)
		return take_open(trunk, message->open.overlay, message->open.expected);
	if (message->kind == MESSAGE_CLOSE)
		take_close(trunk);
	else if (message->kind == MESSAGE_GREETING)
		take_greeting(trunk, &message->greeting);
	else if (message->select.lane < MAX_LANES)
		trunk->input_lane = (guint)message->select.lane;
	else
		return false;
	return true;
}

void lanes_receive(struct trunk *trunk, const struct message *message)
{
	if (!take_message(trunk, message))
		trunk_fail(trunk, OUT_OF_PLACE);
}

/* If the other end speaks only when it is asked to, its silence counts from then. */
static bool is_silent_since(const struct trunk *trunk, nanos stale_after, nanos since,
                            bool is_asked)
{
	const struct gauge *gauge = &trunk->congestion.gauge;
	nanos limit = silence_limit(stale_after);

	/* On a slow path, one lost packet holds all others up for some round trips. */
	if (gauge_has_answer(gauge))
		limit = CLAMP(limit / 2 + 3 * gauge->latest_round_trip, limit, 4 * limit);
	else if (is_asked)
		limit *= 2;
	return trunk->node->now -
	               MAX(trunk->heard_at, is_asked ? gauge_waiting_since(gauge) : since) >
	       limit;
}

static bool has_active_link(const struct trunk *trunk)
{
	const struct link *link;

	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		if (link->liveness != LINK_PASSIVE)
			return true;
	return false;
}

static bool is_silent(const struct trunk *trunk)
{
	const struct node *node = trunk->node;
	const struct link *link;

	if (!trunk->is_greeted && node->now < trunk->handshake_until && trunk->host->is_connected &&
	    trunk_is_connected(trunk))
		return false;
	if (!has_active_link(trunk))
		return is_silent_since(trunk, node->stale_after, 0,
		                       trunk->is_greeted && !TAILQ_EMPTY(&trunk->links));
	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		if (link->liveness != LINK_PASSIVE &&
		    is_silent_since(trunk, link->stale_after, link->opened_at,
		                    link->liveness == LINK_ANSWERS))
			return true;
	return false;
}

/* No heartbeats pass on a trunk with only passive links, so it asks for a sign of life. */
static void ask_if_idle(struct trunk *trunk)
{
	if (trunk->is_greeted && trunk->node->now - trunk->heard_at > trunk->node->stale_after &&
	    gauge_waiting_since(&trunk->congestion.gauge) == NEVER && !has_active_link(trunk))
		trunk_send_mark(trunk);
}

static struct trunk *find_silent(const struct node *node)
{
	struct trunk *trunk;

	TAILQ_FOREACH(trunk, &node->trunks, entry)
		if (trunk->transport && is_silent(trunk))
			break;
	return trunk;
}

void trunks_break_silent(struct node *node)
{
	struct trunk *trunk;

	/* From the start each time, as the node may close other trunks when it loses one. */
	while ((trunk = find_silent(node)))
		trunk_reset(trunk, LINK_SILENT, "it has gone silent");
	TAILQ_FOREACH(trunk, &node->trunks, entry)
		ask_if_idle(trunk);
}
