/* Hands each message that comes over a trunk to the part of the node that it is for. */
#include "core/forwarding/dependent.h"
#include "core/forwarding/sampler.h"
#include "core/link/lanes.h"
#include "core/link/uplink.h"
#include "core/node.h"

/* A receipt is cheap when it shares the packet of an answer, so it is then sent sooner. */
enum { MESSAGES_PER_RECEIPT = 1024, MESSAGES_PER_CHEAP_RECEIPT = 64 };

static void send_what_waits(struct trunk *trunk)
{
	sender_offer_turn(trunk);
	sender_run(trunk->node);
}

static void take_answer(struct trunk *trunk, const struct link_answer *answer)
{
	bool is_first = !gauge_has_answer(&trunk->congestion.gauge);
	const struct link *link;

	trunk->stretch = 0;
	if (!uplink_take_answer(trunk, answer)) {
		trunk_fail(trunk, OUT_OF_PLACE);
		return;
	}
	TAILQ_FOREACH(link, &trunk->links, on_trunk) {
		if (link->dependent)
			sampler_renew_transit(link->dependent);
		/* A heartbeat needs the other node's clock, which is known only now. */
		if (link->dependent && is_first)
			sender_hasten_heartbeat(link->dependent);
	}
	send_what_waits(trunk);
}

static inline void count_taken(struct link *link, size_t count, size_t per_receipt)
{
	link->taken += count;
	if (link->taken - link->receipted >= per_receipt)
		link_send_receipt(link);
}

static inline bool take_on_link(struct link *link, const struct message *message)
{
	if (link->opening)
		link_note_answer(link);
	if (link->can_be_mended)
		count_taken(link, message_is_news(message) || send_log_counts(message),
		            message_is_mark(message) ? MESSAGES_PER_CHEAP_RECEIPT
		                                     : MESSAGES_PER_RECEIPT);
	if (message->kind == MESSAGE_RECEIPT)
		return send_log_confirm(&link->send_log, message->receipt.taken);
	if (message_is_publishing(message)) {
		struct node_service *publishing = link->node->publishing;

		return publishing && publishing->receive(publishing, link, message);
	}
	return (link->dependent && !message_is_news(message) &&
	        dependent_receive(link->dependent, message)) ||
	       link->membership->kind->receive(link, message);
}

/* The lane is empty if this end has closed its link, and the other has not heard yet. */
static inline void take_in_lane(struct trunk *trunk, const struct message *message)
{
	struct link *link = trunk_lane(trunk, trunk->input_lane)->link;

	if (link && !take_on_link(link, message))
		link_fail(link, OUT_OF_PLACE);
}

/* Returns false if a link has failed, which may have ended the trunk. */
static bool take_in_other_lanes(struct trunk *trunk, const struct message *message)
{
	uint64_t lanes = message->heartbeat.other_lanes;

	for (guint lane = 0; lanes; lane++, lanes >>= 1) {
		struct link *link = lanes & 1 ? trunk_lane(trunk, lane)->link : NULL;

		if (link && !take_on_link(link, message)) {
			link_fail(link, OUT_OF_PLACE);
			return false;
		}
	}
	return true;
}

G_GNUC_NO_INLINE static void take_any(struct trunk *trunk, const struct message *message)
{
	if (!trunk->is_greeted || message_is_framing(message)) {
		lanes_receive(trunk, message);
		return;
	}
	if (message->kind == MESSAGE_ANSWER) {
		take_answer(trunk, &message->answer);
		return;
	}
	if (message_is_mark(message))
		trunk_send(trunk, &(struct message){MESSAGE_ANSWER,
		                                    .answer = {trunk->node->now, trunk->received}});
	if (message->kind == MESSAGE_HEARTBEAT && !take_in_other_lanes(trunk, message))
		return;
	if (message->kind != MESSAGE_MARK)
		take_in_lane(trunk, message);
}

__attribute__((flatten)) void trunk_receive(struct trunk *trunk, const struct message *message)
{
	trunk->heard_at = trunk->node->now;
	if (trunk->is_greeted && message->kind == MESSAGE_UPDATE)
		take_in_lane(trunk, message);
	else
		take_any(trunk, message);
}

size_t trunk_receive_steady(struct trunk *trunk, const struct message *news, size_t count,
                            const bool *is_throttled)
{
	struct link *link = trunk_lane(trunk, trunk->input_lane)->link;

	if (!trunk->is_greeted || !link || link->opening || !link->membership->kind->receive_steady)
		return 0;
	trunk->heard_at = trunk->node->now;
	size_t taken = link->membership->kind->receive_steady(link, news, count, is_throttled);

	if (link->can_be_mended)
		count_taken(link, taken, MESSAGES_PER_RECEIPT);
	return taken;
}

void trunk_resume(struct trunk *trunk)
{
	trunk->is_full = false;
	send_what_waits(trunk);
}
