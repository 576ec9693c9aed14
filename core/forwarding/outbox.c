#include "core/forwarding/outbox.h"

#include "core/value/interval.h"

/* Past this, even a FIFO queue replaces updates, on a node that is not only being measured. */
enum { MOST_SNAPSHOTS = 200000 };

static void discard(struct outbox *outbox, struct node *node, struct snapshot *snapshot)
{
	g_queue_unlink(&outbox->snapshots, &snapshot->entry);
	g_free(snapshot);
	node->snapshots--;
}

static void stand_in_for(struct snapshot *newer, const struct snapshot *older)
{
	if (newer->message.kind == MESSAGE_VOUCH) {
		newer->message.kind = older->message.kind;
		newer->message.reading = older->message.reading;
	}
	if (newer->message.radius != UNBOUNDED)
		newer->message.duration = older->message.duration;
	newer->due_since = older->due_since;
	newer->ticket = older->ticket;
}

static bool replaces_updates(const struct node *node)
{
	return node->options.queue != QUEUE_FIFO ||
	       (node->snapshots >= MOST_SNAPSHOTS && !node->options.without_heartbeats);
}

void outbox_add(struct outbox *outbox, struct node *node, const struct message *message)
{
	struct snapshot *newer = g_new(struct snapshot, 1);
	struct snapshot *older;

	*newer = (struct snapshot){*message, node->now, node->next_ticket++, {.data = newer}};
	/* Those of a larger tag are on record as sent, to some who would not get this one. */
	while (replaces_updates(node) && (older = g_queue_peek_tail(&outbox->snapshots)) &&
	       older->message.tag <= message->tag) {
		stand_in_for(newer, older);
		discard(outbox, node, older);
	}
	g_queue_push_tail_link(&outbox->snapshots, &newer->entry);
	node->snapshots++;
}

void outbox_remove_first(struct outbox *outbox, struct node *node)
{
	discard(outbox, node, outbox_first(outbox));
}
