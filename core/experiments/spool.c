#include "core/experiments/spool.h"

#include "core/forwarding/sampler.h"
#include "core/forwarding/sender.h"

/* To bound a live node's memory, even a FIFO queue replaces updates past this many. */
enum { MOST_SPOOLED = 200000 };

/* A feed's `wait.spooled` is a GQueue of these. */
struct spooled {
	struct message message;
	nanos since;
	uint64_t ticket;
	GList entry;
};

static void remove_spooled(struct feed *feed, struct spooled *spooled)
{
	g_queue_unlink(feed->wait.spooled, &spooled->entry);
	value_clear(&spooled->message.update.reading.value);
	g_free(spooled);
	feed->item->node->sender->spooled--;
}

static void discard(struct feed *feed)
{
	while (!g_queue_is_empty(feed->wait.spooled))
		remove_spooled(feed, g_queue_peek_head(feed->wait.spooled));
	g_clear_pointer(&feed->wait.spooled, g_free);
}

static void stand_in_for(struct spooled *newer, const struct spooled *older)
{
	struct update *update = &newer->message.update;

	if (newer->message.kind == MESSAGE_VOUCH) {
		newer->message.kind = older->message.kind;
		value_clear(&update->reading.value);
		update->reading = older->message.update.reading;
		value_keep(&update->reading.value);
	}
	if (update->bound != UNBOUNDED)
		update->lag = older->message.update.lag;
	newer->since = older->since;
	newer->ticket = older->ticket;
}

static void keep(struct feed *feed, const struct message *message, bool replaces)
{
	struct node *node = feed->item->node;
	struct spooled *newer = g_new(struct spooled, 1);
	struct spooled *older;

	*newer =
		(struct spooled){*message, node->now, node->sender->next_ticket++, {.data = newer}};
	value_keep(&newer->message.update.reading.value);
	if (!feed->wait.spooled)
		feed->wait.spooled = g_new0(GQueue, 1);
	/* An older message with a larger tag must stay, as it reaches more repositories. */
	while (replaces && (older = g_queue_peek_tail(feed->wait.spooled)) &&
	       older->message.update.tag <= message->update.tag) {
		stand_in_for(newer, older);
		remove_spooled(feed, older);
	}
	g_queue_push_tail_link(feed->wait.spooled, &newer->entry);
	node->sender->spooled++;
}

static bool take(struct feed *feed, bool replaces)
{
	enum debt debt = feed_debt(feed);
	struct message message;

	if (debt == OWES_NOTHING)
		return feed->wait.spooled;
	if (!feed->wait.spooled && sender_can_pay(feed, debt))
		return false;
	if (!feed->wait.heap)
		sender_defer(feed);
	feed_compose(feed, debt, &message);
	keep(feed, &message, replaces);
	/* The dependent now counts as having the message, which changes the feed's rank. */
	sender_defer(feed);
	return true;
}

static bool take_everything(struct feed *feed)
{
	const struct node *node = feed->item->node;

	return take(feed,
	            node->sender->spooled >= MOST_SPOOLED && !node->options.without_heartbeats);
}

static bool take_larger_tags(struct feed *feed)
{
	return take(feed, true);
}

static bool send_oldest(struct feed *feed)
{
	struct spooled *oldest = g_queue_peek_head(feed->wait.spooled);
	bool is_value = oldest->message.kind == MESSAGE_UPDATE;
	nanos waited = feed->item->node->now - oldest->since;

	sampler_note_spooling(feed->dependent, waited);
	oldest->message.update.lag += waited;
	link_send_now(feed->dependent->link, &oldest->message);
	remove_spooled(feed, oldest);

	const struct spooled *next = g_queue_peek_head(feed->wait.spooled);

	if (next)
		sender_queue(feed, next->since, next->ticket, next->message.update.lag);
	else
		discard(feed);
	return is_value;
}

const struct spool spool_of_everything = {take_everything, send_oldest, discard};
const struct spool spool_of_larger_tags = {take_larger_tags, send_oldest, discard};
