#include "core/experiments/outbox.h"

#include "core/forwarding/sender.h"

/* To bound a live node's memory, even a FIFO queue replaces updates past this many. */
enum { MOST_STORED = 200000 };

/* A feed's `wait.stored` is a GQueue of these. */
struct stored {
	struct message message;
	nanos since;
	uint64_t ticket;
	GList entry;
};

static void remove_stored(struct feed *feed, struct stored *stored)
{
	g_queue_unlink(feed->wait.stored, &stored->entry);
	g_free(stored);
	feed->item->node->sender->stored--;
}

static void discard(struct feed *feed)
{
	while (!g_queue_is_empty(feed->wait.stored))
		remove_stored(feed, g_queue_peek_head(feed->wait.stored));
	g_clear_pointer(&feed->wait.stored, g_free);
}

static void stand_in_for(struct stored *newer, const struct stored *older)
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
	struct stored *newer = g_new(struct stored, 1);
	struct stored *older;

	*newer = (struct stored){*message, node->now, node->sender->next_ticket++, {.data = newer}};
	if (!feed->wait.stored)
		feed->wait.stored = g_new0(GQueue, 1);
	/* An older message with a larger tag must stay, as it reaches more repositories. */
	while (replaces && (older = g_queue_peek_tail(feed->wait.stored)) &&
	       older->message.update.tag <= message->update.tag) {
		stand_in_for(newer, older);
		remove_stored(feed, older);
	}
	g_queue_push_tail_link(feed->wait.stored, &newer->entry);
	node->sender->stored++;
}

static void keep_everything(struct feed *feed, const struct message *message)
{
	const struct node *node = feed->item->node;

	keep(feed, message,
	     node->sender->stored >= MOST_STORED && !node->options.without_heartbeats);
}

static void keep_larger_tags(struct feed *feed, const struct message *message)
{
	keep(feed, message, true);
}

static enum message_kind send_oldest(struct feed *feed)
{
	struct stored *oldest = g_queue_peek_head(feed->wait.stored);
	enum message_kind kind = oldest->message.kind;

	oldest->message.update.lag += feed->item->node->now - oldest->since;
	link_send_now(feed->dependent->link, &oldest->message);
	remove_stored(feed, oldest);

	const struct stored *next = g_queue_peek_head(feed->wait.stored);

	if (next)
		sender_queue(feed, next->since, next->ticket, next->message.update.lag);
	else
		discard(feed);
	return kind;
}

const struct feed_store outbox_of_everything = {keep_everything, send_oldest, discard};
const struct feed_store outbox_of_larger_tags = {keep_larger_tags, send_oldest, discard};
