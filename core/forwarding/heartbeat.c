#include "core/forwarding/heartbeat.h"

#include "core/forwarding/overload.h"
#include "core/forwarding/sampler.h"
#include "core/forwarding/sender.h"
#include "core/link/uplink.h"

/* A dependent answers at least one heartbeat in so many. */
enum { ANSWER_EVERY = 8 };

/* The waits that one look at a dependent's queue has found. */
struct waits {
	nanos undoubted; /* the longest that the dependent has not been told of */
	nanos longest;
};

/* On a long path, a heartbeat has used up some of the lag limit by the time that it arrives. */
nanos heartbeat_interval(nanos stale_after, nanos round_trip)
{
	return CLAMP((lag_limit(stale_after) - round_trip / 2) / 2, stale_after / 16 + 1,
	             stale_after / 4 + 1);
}

static nanos interval_of(const struct link *link)
{
	return heartbeat_interval(link->stale_after,
	                          gauge_round_trip(&link->trunk->congestion.gauge));
}

/*
 * A feed that waits longer than this must be doubted now. If that were left to the next heartbeat,
 * the dependent would doubt the whole link.
 */
static nanos longest_untold_wait(const struct link *link)
{
	nanos slack = lag_limit(link->stale_after) -
	              gauge_round_trip(&link->trunk->congestion.gauge) / 2 -
	              interval_of(link) * 5 / 4;

	/* On a very thin link, a heartbeat may have to follow two full packets. */
	return MAX(slack - 2 * rate_limit_burst_time(&link->trunk->congestion.limit),
	           link->stale_after / 16);
}

/* Doubts may take half of a link. If they need more, the dependent doubts the whole link. */
static uint64_t doubt_allowance(const struct link *link)
{
	double rate =
		rate_lower(link->trunk->congestion.limit.rate, link->node->uplink->limit.rate);

	/* On a link that has stalled they would only wait, and come too late. */
	if (link->trunk->is_full ||
	    link->node->now - link->stale_after / 2 >= link->trunk->congestion.overdue_at)
		return 0;
	return rate > 0 ? (uint64_t)(rate * nanos_to_seconds(interval_of(link)) / 2)
	                : link->trunk->congestion.window;
}

/* Waits add up along the path, even if no one link lags by much. */
static nanos lag_of(const struct feed *feed)
{
	return feed->wait.lag + feed->item->node->now - feed->wait.since;
}

static void doubt(struct feed *feed, nanos lag)
{
	struct update update = {feed->slot, feed->item->name, feed->told.request, UNBOUNDED,
	                        .lag = lag};

	link_send_now(feed->dependent->link, &(struct message){MESSAGE_VOUCH, .update = update});
	feed_note_doubt(feed);
	sender_rerank(feed);
}

/* Rounded up, so that feeds which are about equally late are doubted in one run. */
static nanos rough_lag(const struct feed *feed)
{
	const struct link *link = feed->dependent->link;
	nanos unit = link->stale_after / 16 + 1;

	/* Past --stale-after a copy is NaN already, so long lags need not be told apart finely. */
	while (lag_of(feed) > MAX(link->stale_after, 2 * unit))
		unit *= 2;
	return (lag_of(feed) / unit + 1) * unit;
}

static int latest_first(const void *first, const void *second)
{
	const struct feed *a = *(struct feed *const *)first, *b = *(struct feed *const *)second;

	if (rough_lag(a) != rough_lag(b))
		return rough_lag(a) > rough_lag(b) ? -1 : 1;
	return a->slot < b->slot ? -1 : 1;
}

/* Doubts the feeds that lag most first. Returns the longest lag that found no room, or 0. */
static nanos doubt_each(const struct link *link, GPtrArray *late)
{
	uint64_t last_byte = link->trunk->congestion.sent + doubt_allowance(link);

	g_ptr_array_sort(late, latest_first);
	for (guint i = 0; i < late->len; i++) {
		if (link->trunk->congestion.sent >= last_byte)
			return rough_lag(late->pdata[i]);
		doubt(late->pdata[i], rough_lag(late->pdata[i]));
	}
	return 0;
}

static struct waits doubt_late_feeds(struct dependent *dependent)
{
	const struct link *link = dependent->link;
	g_autoptr(GPtrArray) late = g_ptr_array_new();
	nanos limit = longest_untold_wait(link);
	bool has_room = doubt_allowance(link) > 0;
	struct waits waits = {0};

	for (size_t i = 0; i < dependent->queue.count; i++) {
		struct feed *feed = feed_in(&dependent->queue, i);

		waits.longest = MAX(waits.longest, link->node->now - feed->wait.since);
		if (feed->told.is_doubted || !feed->told.is_started)
			continue;
		if (lag_of(feed) > limit && has_room && overload_may_hold(feed))
			g_ptr_array_add(late, feed);
		else
			waits.undoubted = MAX(waits.undoubted, lag_of(feed));
	}
	nanos untold = late->len > 0 ? doubt_each(link, late) : 0;

	waits.undoubted = MAX(waits.undoubted, untold);
	return waits;
}

/*
 * A dead dependent matters at once to the source, and to a node whose degree is used up. Any other
 * node asks for a sign of life only now and then.
 */
static bool needs_every_answer(const struct link *link)
{
	return link->membership->identity == MEMBER_SOURCE ||
	       link->node->stats.dependents >= link->node->options.degree;
}

static bool wants_answer(const struct link *link)
{
	double intervals = needs_every_answer(link) ? 0.5 : ANSWER_EVERY - 0.5;
	nanos asked_at = link->trunk->congestion.latest_mark.sent_at;

	return !asked_at ||
	       link->node->now - asked_at >= (nanos)(intervals * (double)interval_of(link));
}

double heartbeat_traffic(const struct link *link, nanos round_trip)
{
	double answers = needs_every_answer(link) ? 1 : 1.0 / ANSWER_EVERY;

	return (1 + answers) / nanos_to_seconds(heartbeat_interval(link->stale_after, round_trip));
}

static void beat(struct dependent *dependent)
{
	struct link *link = dependent->link;
	const struct node *node = link->node;
	struct waits waits = doubt_late_feeds(dependent);

	if (node->options.without_heartbeats)
		return;
	struct heartbeat heartbeat = {
		.is_mark = wants_answer(link),
		.clock = MAX(link_other_clock(link), 0),
		.lag = waits.undoubted,
		.link_lag = overload_is_own(node) ? 0 : waits.longest,
	};

	sampler_send(dependent);
	if (gauge_has_answer(&link->trunk->congestion.gauge))
		link_send_now(link, &(struct message){MESSAGE_HEARTBEAT, .heartbeat = heartbeat});
	else if (heartbeat.is_mark)
		trunk_send_mark(link->trunk);
	/* Updates that wait may as well go in the same packet. */
	sender_offer_turn(link->trunk);
}

void heartbeats_run(struct node *node)
{
	struct heap *heartbeats = &node->sender->heartbeats;

	while (heap_lowest_rank(heartbeats) <= node->now) {
		struct dependent *dependent =
			OWNER_OF(heap_at(heartbeats, 0), struct dependent, heartbeat);
		nanos interval = interval_of(dependent->link);
		/* Heartbeats fall on a grid, so that a node wakes once for all dependents. */
		nanos next = ((node->now + interval / 4) / interval + 1) * interval;

		beat(dependent);
		if (node->options.without_heartbeats && dependent->queue.count == 0) {
			heap_remove(heartbeats, &dependent->heartbeat);
		} else {
			dependent->heartbeat_from = next - interval / 4;
			heap_set(heartbeats, &dependent->heartbeat,
			         (struct heap_key){.rank = next});
		}
	}
}

nanos heartbeats_deadline(const struct node *node)
{
	return heap_lowest_rank(&node->sender->heartbeats);
}
