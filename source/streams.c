#include "source/streams.h"

#include "core/state/memory.h"

/* Past this many, a stream that another publisher interrupts is timed from its start again. */
enum { MAX_INTERRUPTED_STREAMS = 1000000 };

void streams_remember(struct source_item *item)
{
	struct holder *holder = item->holder;
	struct holds *holds = holder->source->holds;
	nanos streams_at = item->streams_at == NEVER ? 0 : item->streams_at;

	if (item->is_stream_remembered || holds->interrupted_streams == MAX_INTERRUPTED_STREAMS ||
	    !memory_can_grow(holder->source->node, NULL))
		return;
	if (!holder->streams) {
		holder->streams = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		LIST_INSERT_HEAD(&holds->interrupted, holder, among_interrupted);
	}
	holds->interrupted_streams += (size_t)g_hash_table_insert(
		holder->streams, item, g_memdup2(&streams_at, sizeof(nanos)));
	item->was_interrupted = true;
}

const nanos *streams_find(const struct holder *holder, const struct source_item *item)
{
	return holder->streams ? g_hash_table_lookup(holder->streams, item) : NULL;
}

void streams_recall(struct source_item *item)
{
	const struct node *node = item->source->node;
	const nanos *streams_at = streams_find(item->holder, item);

	item->is_stream_remembered = streams_at;
	item->streams_at = streams_at ? *streams_at : node->now + node->stale_after;
}

void streams_forget_holder(struct holder *holder)
{
	if (!holder->streams)
		return;
	holder->source->holds->interrupted_streams -= g_hash_table_size(holder->streams);
	LIST_REMOVE(holder, among_interrupted);
	g_clear_pointer(&holder->streams, g_hash_table_unref);
}

void streams_forget_item(struct source_item *item)
{
	struct holds *holds = item->source->holds;
	struct holder *holder;

	if (!item->was_interrupted)
		return;
	item->was_interrupted = false;
	LIST_FOREACH(holder, &holds->interrupted, among_interrupted)
		holds->interrupted_streams -= (size_t)g_hash_table_remove(holder->streams, item);
}
