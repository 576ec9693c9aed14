#include "core/experiments/spool.h"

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
		update->reading = older->message.update.reading;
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

static void keep_everything(struct feed *feed, const struct message *message)
{
	const struct node *node = feed->item->node;

	keep(feed, message,
	     node->sender->spooled >= MOST_SPOOLED && !node->options.without_heartbeats);
}

static void keep_larger_tags(struct feed *feed, const struct message *message)
{
	keep(feed, message, true);
}

static enum message_kind send_oldest(struct feed *feed)
{
	struct spooled *oldest = g_queue_peek_head(feed->wait.spooled);
	enum message_kind kind = oldest->message.kind;

	oldest->message.update.lag += feed->item->node->now - oldest->since;
	link_send_now(feed->dependent->link, &oldest->message);
	remove_spooled(feed, oldest);

	const struct spooled *next = g_queue_peek_head(feed->wait.spooled);

	if (next)
		sender_queue(feed, next->since, next->ticket, next->message.update.lag);
	else
		discard(feed);
	return kind;
}

const struct spool spool_of_everything = {keep_everything, send_oldest, discard};
const struct spool spool_of_larger_tags = {keep_larger_tags, send_oldest, discard};
