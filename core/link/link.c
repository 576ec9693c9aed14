#include "core/link/link.h"

#include "core/protocol/limits.h"

struct opening {
	struct contact contact;
	GQueue sent;
	char address[];
};

G_GNUC_NO_INLINE static void keep_copy(GQueue *queue, const struct message *message)
{
	g_queue_push_tail(queue, message_duplicate(message));
}

void link_send_now(struct link *link, const struct message *message)
{
	struct trunk *trunk = link->trunk;
	struct node *node = link->node;

	if (link->opening)
		keep_copy(&link->opening->sent, message);
	if (!trunk->transport)
		return;
	if (message->kind == MESSAGE_UPDATE)
		node->stats.load.updates_out++;
	else
		node->stats.control_out++;
	if (link->can_be_mended)
		send_log_add(&link->send_log, message);
	link->sent += trunk_send_in_lane(trunk, link->lane, message);
	trunk_send_mark_if_due(trunk);
}

void link_send(struct link *link, const struct message *message)
{
	if (link->pending.length == 0 && trunk_can_send(link->trunk)) {
		link_send_now(link, message);
		return;
	}
	keep_copy(&link->pending, message);
	if (link->pending.length == 1)
		trunk_wake_at(link->trunk, link->node->now);
	if (link->membership->policy.hurries_requests && !link->dependent)
		while (link->pending.length > 0 && !link_is_broken(link))
			link_send_pending(link);
}

void link_send_pending(struct link *link)
{
	g_autofree struct message *message = g_queue_pop_head(&link->pending);

	link_send_now(link, message);
}

static void enter_lane(struct link *link, struct trunk *trunk, guint lane)
{
	link->trunk = trunk;
	link->lane = lane;
	trunk_lane(trunk, lane)->link = link;
	TAILQ_INSERT_TAIL(&trunk->links, link, on_trunk);
}

static void open_lane(struct link *link, struct trunk *trunk, node_id expected)
{
	/* The dialler opens even lanes and the other node odd ones, so the two never collide. */
	guint lane = !trunk->is_dialled;

	while (trunk_lane(trunk, lane)->link || trunk_lane(trunk, lane)->is_closing)
		lane += 2;
	enter_lane(link, trunk, lane);
	link->opened_at = link->node->now;
	trunk_send_in_lane(trunk, lane,
	                   &(struct message){MESSAGE_OPEN,
	                                     .open = {span_of(link->membership->name), expected}});
}

/* Leaves the link broken, with what was known of the path. */
static void leave_trunk(struct link *link)
{
	struct trunk *trunk = link->trunk;

	if (TAILQ_FIRST(&trunk->links) == link && !TAILQ_NEXT(link, on_trunk) &&
	    !trunk->is_breaking) {
		trunk_hang_up(trunk);
		return;
	}
	struct trunk *remains = trunk_new(link->node);
	struct lane *lane = trunk_lane(trunk, link->lane);

	/* The lane is free if the other end has closed it too, and otherwise waits for that. */
	*lane = (struct lane){.is_closing = !lane->is_closing};
	trunk_send_in_lane(trunk, link->lane, &(struct message){.kind = MESSAGE_CLOSE});
	TAILQ_REMOVE(&trunk->links, link, on_trunk);
	remains->other = trunk->other;
	remains->heard_at = trunk->heard_at;
	remains->is_full = true;
	congestion_inherit(&remains->congestion, &trunk->congestion);
	enter_lane(link, remains, 0);
	/* The trunk may be throttling input, or waiting for its turn, for this link alone. */
	trunk_wake_at(trunk, link->node->now);
}

static struct link *link_new(struct membership *membership, void *peer)
{
	struct node *node = membership->node;
	struct link *link = g_new(struct link, 1);

	*link = (struct link){.node = node,
	                      .membership = membership,
	                      .opened_at = node->now,
	                      .stale_after = node->stale_after,
	                      .peer = peer};
	TAILQ_INSERT_TAIL(&node->links, link, entry);
	return link;
}

struct link *link_accept(struct membership *membership, struct trunk *trunk, guint lane)
{
	struct link *link = link_new(membership, NULL);

	enter_lane(link, trunk, lane);
	return link;
}

struct link *link_open(struct membership *membership, struct trunk *trunk, void *peer)
{
	struct link *link = link_new(membership, peer);

	open_lane(link, trunk, 0);
	return link;
}

static struct trunk *trunk_for(struct node *node, const struct contact *contact)
{
	struct trunk *trunk =
		contact->trunk == TRUNK_APART ? NULL : trunk_find(node, contact->node);

	if (!trunk || (trunk_is_tunnel(trunk) && contact->trunk != TRUNK_ANY))
		return trunk_dial(node, &node->host, contact);
	return trunk;
}

static void open_toward(struct link *link, const struct contact *contact)
{
	struct trunk *trunk = trunk_for(link->node, contact);
	bool needs_no_check = contact->takes_any_node || trunk->is_greeted;

	open_lane(link, trunk, needs_no_check ? 0 : contact->node);
}

struct link *link_connect(struct membership *membership, const struct contact *contact, void *peer)
{
	struct link *link = link_new(membership, peer);
	struct opening *opening = g_malloc0(sizeof(*opening) + strlen(contact->address) + 1);

	opening->contact = *contact;
	opening->contact.address =
		memcpy(opening->address, contact->address, strlen(contact->address));
	open_toward(link, contact);
	link->opening = opening;
	return link;
}

bool link_open_again(struct link *link)
{
	g_autofree struct opening *opening = g_steal_pointer(&link->opening);

	if (!opening)
		return false;
	if (opening->contact.takes_any_node)
		opening->contact.node = link->trunk->other;
	leave_trunk(link);
	trunk_free(link->trunk);
	open_toward(link, &opening->contact);
	while (opening->sent.length > 0) {
		g_autofree struct message *message = g_queue_pop_head(&opening->sent);

		link_send_now(link, message);
	}
	trunk_wake_at(link->trunk, link->node->now);
	return true;
}

void link_note_answer(struct link *link)
{
	if (link->opening)
		g_queue_clear_full(&link->opening->sent, g_free);
	g_clear_pointer(&link->opening, g_free);
}

static void tell_of_loss(struct link *link, bool is_closed)
{
	struct node_service *publishing = link->node->publishing;

	if (publishing)
		publishing->link_down(publishing, link, is_closed);
}

static bool free_some(struct job *job)
{
	struct link *link = OWNER_OF(job, struct link, freeing);
	struct work *work = &link->node->work;

	for (; link->pending.length > 0; work_charge(work, 2 * WORK_LOOK)) {
		if (!work_remains(work))
			return false;
		g_free(g_queue_pop_head(&link->pending));
	}
	g_free(link);
	return true;
}

void link_free(struct link *link)
{
	trunk_free(link->trunk);
	link_note_answer(link);
	send_log_clear(&link->send_log);
	job_start(&link->node->work, &link->freeing, free_some);
}

void link_close(struct link *link)
{
	tell_of_loss(link, true);
	leave_trunk(link);
	TAILQ_REMOVE(&link->node->links, link, entry);
	if (link->dependent)
		link->close_dependent(link->dependent);
	else
		link_free(link);
}

void link_close_all(struct membership *membership, const struct link *spared)
{
	const struct node *node = membership->node;
	struct link *link;

	/* All leave their trunks first, so that closing one link sends nothing on another. */
	TAILQ_FOREACH(link, &node->links, entry)
		if (link->membership == membership && link != spared)
			leave_trunk(link);
	for (struct link *next = TAILQ_FIRST(&node->links); (link = next);) {
		next = TAILQ_NEXT(link, entry);
		if (link->membership == membership && link != spared)
			link_close(link);
	}
}

void link_fail(struct link *link, const char *cause)
{
	const struct membership_kind *kind = link->membership->kind;
	void *peer = link->peer;

	link_close(link);
	if (peer)
		kind->peer_lost(peer, cause);
}

void link_break(struct link *link, enum link_break how, const char *cause)
{
	if (!link->can_be_mended) {
		link_fail(link, cause);
		return;
	}
	leave_trunk(link);
	tell_of_loss(link, false);
	link->pending_at_break = link->pending.length;
	link->membership->kind->peer_cut_off(link->peer, how, cause);
}

void link_allow_mending(struct link *link)
{
	link->can_be_mended = !link->node->options.without_heartbeats;
}

void link_send_receipt(struct link *link)
{
	link->receipted = link->taken;
	link_send_now(link, &(struct message){MESSAGE_RECEIPT, .receipt.taken = link->taken});
}

bool link_is_past_mending(const struct link *link)
{
	return (link->node->now - link->trunk->heard_at) / MAX_BREAK_IN_STALE_AFTERS >
	               link->stale_after ||
	       link->pending.length > link->pending_at_break + MAX_MESSAGES_IN_A_BREAK;
}

static void swap_lanes(struct link *a, struct link *b)
{
	struct trunk *trunk = a->trunk;
	guint lane = a->lane;

	TAILQ_REMOVE(&a->trunk->links, a, on_trunk);
	TAILQ_REMOVE(&b->trunk->links, b, on_trunk);
	enter_lane(a, b->trunk, b->lane);
	enter_lane(b, trunk, lane);
}

GArray *link_mend(struct link *link, struct link *fresh, uint64_t taken)
{
	struct trunk *trunk = fresh->trunk;

	if (!link->can_be_mended || !send_log_confirm(&link->send_log, taken))
		return NULL;
	if (!gauge_has_answer(&trunk->congestion.gauge))
		congestion_inherit(&trunk->congestion, &link->trunk->congestion);
	tell_of_loss(link, false);
	swap_lanes(link, fresh);
	link_close(fresh);
	trunk->is_full = true;
	trunk->stretch = 0;
	return send_log_rewind(&link->send_log, &link->pending);
}
