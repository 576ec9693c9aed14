#include "core/forwarding/feed.h"

#include "core/forwarding/news.h"
#include "core/state/replay.h"

#include <math.h>

struct feed *feed_new(struct dependent *dependent, struct item *item, const struct want *want)
{
	struct feed *feed = g_new(struct feed, 1);

	*feed = (struct feed){.item = item,
	                      .dependent = dependent,
	                      .slot = want->slot,
	                      .told.sequence = want->sequence};
	if (item->feeds) {
		feed->previous = item->feeds->previous;
		feed->previous->next = feed;
	} else {
		item->feeds = feed;
	}
	item->feeds->previous = feed;
	item->feed_count++;
	return feed;
}

void feed_free(struct feed *feed)
{
	struct item *item = feed->item;

	(feed->next ? feed->next : item->feeds)->previous = feed->previous;
	if (feed == item->feeds)
		item->feeds = feed->next;
	else
		feed->previous->next = feed->next;
	item->feed_count--;
	item_tidy_later(item);
	value_clear(&feed->told.value);
	g_free(feed);
}

void feed_ask(struct feed *feed, const struct want *want)
{
	struct item *item = feed->item;

	if (want->radius > feed->asked.radius)
		item_tidy_later(item);
	feed->asked = (struct feed_request){want->request, want->radius, want->floor, want->terms};

	feed->told.is_confirmed = feed->told.is_settled = false;
	if (item->membership->kind->feed_asked)
		item->membership->kind->feed_asked(item, want->radius, want->floor);
}

/* A provider promises what it was asked for, or else the best that it can. */
static fixed promised_bound(const struct feed *feed)
{
	return MAX(feed->asked.radius, feed->item->bound);
}

G_GNUC_NO_INLINE bool feed_tuple_is_safe(const struct feed *feed, fixed bound)
{
	/* A radius is one less than its tolerance. */
	const struct tolerance tolerance = {.amount = MIN(bound, UNBOUNDED - 1) + 1};

	return tuple_is_tolerated(feed->told.value.tuple, &tolerance, &feed->item->reading.value,
	                          feed->item->bound);
}

bool feed_needs_value(const struct feed *feed, struct interval possible)
{
	const struct item *item = feed->item;

	if (item->bound == UNBOUNDED || item->reading.sequence == feed->told.sequence)
		return false;
	return feed_lacks_floor(feed) || !feed_is_safe(feed, promised_bound(feed), possible);
}

/* The first message lets the dependent leave its old provider, so it must meet the request. */
static bool can_start(const struct feed *feed)
{
	return feed->dependent->is_admitted && feed->item->bound <= feed->asked.radius &&
	       feed->item->reading.sequence >= feed->asked.floor;
}

enum debt feed_debt(const struct feed *feed)
{
	const struct policy *policy = feed_policy(feed);
	const struct item *item = feed->item;
	/* A dependent that has the node's reading already needs only a bound for it. */
	enum debt update = item->reading.sequence == feed->told.sequence ? OWES_VOUCH : OWES_VALUE;

	if (!feed->told.is_started)
		return can_start(feed) ? update : OWES_NOTHING;
	if (feed->told.is_lost || feed_is_replaying(feed))
		return OWES_VALUE;
	/* Heartbeats tell of this doubt. But a feed that already waits is later than they say. */
	if (item->withholds_doubt && !feed->wait.heap)
		return OWES_NOTHING;
	if (policy->needs_value ? policy->needs_value(feed)
	                        : feed_needs_value(feed, item->possible))
		return update;
	return feed->told.bound != promised_bound(feed) || feed->told.request != feed->asked.number
	               ? OWES_VOUCH
	               : OWES_NOTHING;
}

static const struct reading *next_reading(const struct feed *feed)
{
	const struct item *item = feed->item;
	const struct reading *next =
		item->replay ? replay_after(item->replay, feed->told.sequence, item->node->now)
			     : NULL;

	return next ? next : &item->reading;
}

void feed_compose(struct feed *feed, enum debt debt, struct message *message)
{
	const struct item *item = feed->item;
	const struct reading *reading = next_reading(feed);
	struct feed_promise *told = &feed->told;

	if (debt == OWES_VALUE)
		feed_tell_value(feed, reading);
	else if (told->sequence == reading->sequence)
		value_assign(&told->value, &reading->value);
	told->is_started = true;
	told->is_doubted = false;
	told->is_lost = false;
	told->mends = feed->dependent->mends;
	told->request = feed->asked.number;
	told->bound = promised_bound(feed);
	if (item->bound != UNBOUNDED)
		told->is_confirmed = told->bound == feed->asked.radius;
	told->is_settled = told->is_confirmed && told->bound == feed->asked.radius &&
	                   told->bound != UNBOUNDED && told->sequence >= feed->asked.floor;
	message->kind = debt == OWES_VALUE ? MESSAGE_UPDATE : MESSAGE_VOUCH;
	feed_write_news(feed, reading, item_news_lag(item), &message->update);
}

void feed_pay(struct feed *feed, enum debt debt, nanos lag)
{
	struct message message;

	feed_compose(feed, debt, &message);
	if (message.update.bound != UNBOUNDED)
		message.update.lag = lag;
	link_send_now(feed->dependent->link, &message);
}

double feed_error(const struct feed *feed)
{
	const struct value *value = &feed->item->reading.value, *copy = &feed->told.value;

	if (G_UNLIKELY(value->kind == VALUE_TUPLE)) {
		unsigned part = tuple_furthest_part(value, copy);

		value = value_part(value, part);
		copy = value_part(copy, part);
	}
	if (!value_is_measurable(value) || !value_is_measurable(copy))
		return INFINITY;
	return fabs(fixed_to_double(value->amount) - fixed_to_double(copy->amount));
}
