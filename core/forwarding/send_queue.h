/* The feeds that wait to be sent, each at most once, in the order that --queue chooses. */
#pragma once

#include "base/nanos.h"

struct feed;

/* All zeros is an empty queue. */
struct send_queue {
	struct feed **heap;
	size_t count;
	size_t capacity;
};

void send_queue_clear(struct send_queue *queue);

/* Adds the feed, or moves it to the place that it now deserves. */
void send_queue_place(struct send_queue *queue, struct feed *feed);
void send_queue_remove(struct send_queue *queue, struct feed *feed);

static inline struct feed *send_queue_first(const struct send_queue *queue)
{
	return queue->count > 0 ? queue->heap[0] : NULL;
}
