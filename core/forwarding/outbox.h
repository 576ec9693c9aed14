/*
 * A waiting feed normally gets the item's value when its turn comes. Only a FIFO queue and
 * source-based tagging owe particular past messages, which wait here.
 */
#pragma once

#include "core/role.h"

struct snapshot {
	struct message message;
	nanos due_since;
	uint64_t ticket;
	GList entry;
};

/* All zeros is an empty outbox. */
struct outbox {
	GQueue snapshots;
};

static inline bool outbox_is_used_by(const struct node *node)
{
	return node->tagging == TAGGING_SOURCE || node->options.queue == QUEUE_FIFO;
}

/* NULL if it is empty. */
static inline struct snapshot *outbox_first(const struct outbox *outbox)
{
	return outbox->snapshots.head ? outbox->snapshots.head->data : NULL;
}

/* The message takes the place of older ones where it may. */
void outbox_add(struct outbox *outbox, struct node *node, const struct message *message);
void outbox_remove_first(struct outbox *outbox, struct node *node);
