#include "core/forwarding/send_queue.h"

#include "core/forwarding/feed.h"
#include "core/forwarding/overload.h"

/* A feed with so many copies at stake gets half of the longest head start. */
static const double middling_stake = 4;
/* An error of so many mean tolerances puts half of the copies at stake. */
static const double middling_error = 1.5;

/* About how many copies are outside their tolerances until the feed is served. */
static double copies_at_stake(const struct feed *feed)
{
	double error = feed_error(feed);
	double excess = error == 0 ? 0 : middling_error * feed->terms.tolerance / error;

	return feed->terms.weight / (1 + excess * excess);
}

/* A send is worth less if the next change will soon undo it. */
static double worth_of(const struct feed *feed)
{
	double middling = (double)overload_limit(feed->item->node);
	double lasts = (double)feed->slowness + middling / 16;

	/* Then all who depend on it are heading for NaN. */
	if (feed->is_disowned || !feed->is_started)
		return feed->terms.weight;
	return copies_at_stake(feed) * lasts / (lasts + middling);
}

/* The lowest goes first. A head start is bounded, so that no feed starves. */
static nanos rank_of(const struct feed *feed)
{
	const struct node *node = feed->item->node;
	double worth;

	/* Nobody is owed a top-up, so its age does not count. */
	if (feed->awaits_top_up)
		return -(nanos)(SECOND * MIN(copies_at_stake(feed), G_MAXINT));
	switch (node->options.queue) {
	case QUEUE_LINECUTTING:
		return feed->due_since - MIN(feed->slowness, overload_limit(node));
	case QUEUE_WEIGHTED:
		worth = worth_of(feed);
		return feed->due_since -
		       (nanos)(overload_longest_hold(feed) * worth / (worth + middling_stake));
	default:
		return feed->due_since;
	}
}

static bool goes_before(const struct feed *a, const struct feed *b)
{
	return a->rank != b->rank ? a->rank < b->rank : a->ticket < b->ticket;
}

static void put(struct send_queue *queue, struct feed *feed, size_t place)
{
	queue->heap[place] = feed;
	feed->place = place;
}

/* Moves the feed from the hole at `place` to where the heap is in order. */
static void sift(struct send_queue *queue, struct feed *feed, size_t place)
{
	struct feed **heap = queue->heap;

	for (; place > 0 && goes_before(feed, heap[(place - 1) / 2]); place = (place - 1) / 2)
		put(queue, heap[(place - 1) / 2], place);
	for (size_t child; (child = 2 * place + 1) < queue->count; place = child) {
		child += child + 1 < queue->count && goes_before(heap[child + 1], heap[child]);
		if (!goes_before(heap[child], feed))
			break;
		put(queue, heap[child], place);
	}
	put(queue, feed, place);
}

void send_queue_place(struct send_queue *queue, struct feed *feed)
{
	if (feed->place == FEED_NOT_QUEUED) {
		if (queue->count == queue->capacity) {
			queue->capacity = MAX(2 * queue->capacity, 16);
			queue->heap = g_renew(struct feed *, queue->heap, queue->capacity);
		}
		feed->place = queue->count++;
	}
	feed->rank = rank_of(feed);
	sift(queue, feed, feed->place);
}

void send_queue_remove(struct send_queue *queue, struct feed *feed)
{
	struct feed *last = queue->heap[--queue->count];

	if (last != feed)
		sift(queue, last, feed->place);
	feed->place = FEED_NOT_QUEUED;
}

void send_queue_clear(struct send_queue *queue)
{
	g_free(queue->heap);
	*queue = (struct send_queue){0};
}
