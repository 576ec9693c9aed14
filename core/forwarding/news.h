/* How a feed's news is put into a message. It is inline, as every update passes through it. */
#pragma once

#include "core/forwarding/sampler.h"

static inline void feed_write_news(const struct feed *feed, const struct reading *reading,
                                   nanos lag, struct update *news)
{
	const struct item *item = feed->item;

	news->slot = feed->slot;
	news->item = item->name;
	news->request = feed->told.request;
	news->bound = feed->told.bound;
	news->lag = lag;
	news->tag = item->tag && feed->asked.radius < item->tag ? item->tag : 0;
	news->reading = *reading;
}

static inline void feed_tell_value(struct feed *feed, const struct reading *reading)
{
	if (feed_has_copy(feed))
		sampler_note_update(feed);
	feed->told.sequence = reading->sequence;
	value_assign(&feed->told.value, &reading->value);
	feed->wait.sent_at = feed->item->node->now;
}

/* As feed_compose(), for a steady feed that owes a value. */
static inline void feed_compose_steadily(struct feed *feed, struct message *message)
{
	const struct item *item = feed->item;

	feed_tell_value(feed, &item->reading);
	message->kind = MESSAGE_UPDATE;
	feed_write_news(feed, &item->reading, item->lag, &message->update);
}
