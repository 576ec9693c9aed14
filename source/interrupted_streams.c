#include "source/interrupted_streams.h"

#include "core/state/memory.h"

/* Past this many, a stream that another publisher interrupts is timed from its start again. */
enum { MAX_INTERRUPTED_STREAMS = 1000000 };

struct interrupted_stream {
	const struct source_item *item;
	nanos streams_at;
};

static uint32_t hash_of(const struct source_item *item)
{
	return table_hash_number((uintptr_t)item);
}

static bool is_of_item(const void *stream, const void *item)
{
	return ((const struct interrupted_stream *)stream)->item == item;
}

static struct interrupted_stream *find(const struct holder *holder, const struct source_item *item)
{
	return table_find(&holder->streams, hash_of(item), is_of_item, item);
}

void interrupted_streams_remember(struct source_item *item)
{
	struct holder *holder = item->holder;
	struct holds *holds = holder->source->holds;

	if (item->is_stream_remembered || holds->interrupted_streams == MAX_INTERRUPTED_STREAMS ||
	    !memory_can_grow(holder->source->node, NULL))
		return;
	struct interrupted_stream *stream = find(holder, item);

	if (holder->streams.count == 0)
		LIST_INSERT_HEAD(&holds->interrupted, holder, among_interrupted);
	if (!stream) {
		stream = g_new(struct interrupted_stream, 1);
		table_add(&holder->streams, hash_of(item), stream);
		holds->interrupted_streams++;
	}
	*stream =
		(struct interrupted_stream){item, item->streams_at == NEVER ? 0 : item->streams_at};
	item->was_interrupted = true;
}

const nanos *interrupted_streams_find(const struct holder *holder, const struct source_item *item)
{
	const struct interrupted_stream *stream = find(holder, item);

	return stream ? &stream->streams_at : NULL;
}

void interrupted_streams_recall(struct source_item *item)
{
	const struct node *node = item->source->node;
	const nanos *streams_at = interrupted_streams_find(item->holder, item);

	item->is_stream_remembered = streams_at;
	item->streams_at = streams_at ? *streams_at : node->now + node->stale_after;
}

void interrupted_streams_forget_holder(struct holder *holder)
{
	if (holder->streams.count == 0)
		return;
	holder->source->holds->interrupted_streams -= holder->streams.count;
	LIST_REMOVE(holder, among_interrupted);
	work_free_table(&holder->source->node->work, &holder->streams);
}

void interrupted_streams_forget_item(struct source_item *item)
{
	struct holds *holds = item->source->holds;

	if (!item->was_interrupted)
		return;
	item->was_interrupted = false;
	for (struct holder *next, *each = LIST_FIRST(&holds->interrupted); each; each = next) {
		struct interrupted_stream *stream = find(each, item);

		next = LIST_NEXT(each, among_interrupted);
		work_charge(&item->source->node->work, WORK_LOOK);
		if (!stream)
			continue;
		table_remove(&each->streams, hash_of(item), stream);
		g_free(stream);
		holds->interrupted_streams--;
		if (each->streams.count == 0)
			LIST_REMOVE(each, among_interrupted);
	}
}
