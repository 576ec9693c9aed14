#include "core/forwarding/heartbeat.h"

#include "core/forwarding/overload.h"
#include "core/forwarding/sampler.h"
#include "core/forwarding/sender.h"
#include "core/link/uplink.h"

/* A dependent answers at least one heartbeat in so many. */
enum { ANSWER_EVERY = 8 };

/*
 * A queue is scanned in slices if it is long, or if it is not short and the turn's budget is spent.
 */
enum { SHORT_QUEUE = 256, LONG_QUEUE = 8192 };

static const struct waits no_waits = {NEVER, NEVER};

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
static uint64_t doubt_budget(const struct link *link)
{
	double rate =
		rate_lower(link->trunk->congestion.limit.rate, link->node->uplink->limit.rate);

	/* On a link that has stalled, doubts would only wait, and come too late. */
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

static bool should_doubt(const struct feed *feed, nanos limit)
{
	return feed->told.is_started && !feed->told.is_doubted && lag_of(feed) > limit &&
	       overload_may_shed(feed);
}

/* Doubts the feeds that lag most first. Returns the longest lag that found no room, or 0. */
static nanos doubt_each(const struct link *link, GPtrArray *late)
{
	uint64_t last_byte = link->trunk->congestion.sent + doubt_budget(link);

	g_ptr_array_sort(late, latest_first);
	for (guint i = 0; i < late->len; i++) {
		if (link->trunk->congestion.sent >= last_byte)
			return rough_lag(late->pdata[i]);
		doubt(late->pdata[i], rough_lag(late->pdata[i]));
	}
	return 0;
}

static void look_through_queue(struct dependent *dependent)
{
	const struct link *link = dependent->link;
	g_autoptr(GPtrArray) late = g_ptr_array_new();
	nanos limit = doubt_budget(link) > 0 ? longest_untold_wait(link) : NEVER;
	struct waits waits = no_waits;

	for (size_t i = 0; i < dependent->queue.count; i++) {
		struct feed *feed = feed_in(&dependent->queue, i);

		waits.oldest = MIN(waits.oldest, feed->wait.since);
		if (should_doubt(feed, limit))
			g_ptr_array_add(late, feed);
		else
			waits_note(&waits, feed);
	}
	nanos untold = late->len > 0 ? doubt_each(link, late) : 0;

	if (untold > 0)
		waits.untold = MIN(waits.untold, link->node->now - untold);
	dependent->waits = waits;
	work_charge(&link->node->work, dependent->queue.count * WORK_LOOK + late->len * WORK_STEP);
}

static void scan_feed(struct feed *feed)
{
	struct dependent *dependent = feed->dependent;
	const struct link *link = dependent->link;

	if (feed->wait.heap != &dependent->queue)
		return;
	if (link->trunk->congestion.sent < dependent->doubts_until && !link->trunk->is_full &&
	    should_doubt(feed, longest_untold_wait(link))) {
		doubt(feed, rough_lag(feed));
		work_charge(&link->node->work, WORK_STEP);
	}
	waits_note(&dependent->scanned, feed);
}

static void finish_scan(struct dependent *dependent)
{
	dependent->waits = dependent->scanned;
	dependent->has_just_scanned = true;
	sender_hasten_heartbeat(dependent);
}

/* While a scan runs, the waits that were found before stand in, and overstate the lag. */
static void renew_waits(struct dependent *dependent)
{
	static const struct pass_kind scan = {scan_feed, WORK_LOOK, finish_scan};
	const struct link *link = dependent->link;
	struct work *work = &link->node->work;

	if (dependent->queue.count <= (work_remains(work) ? LONG_QUEUE : SHORT_QUEUE)) {
		job_cancel(work, &dependent->scan.job);
		look_through_queue(dependent);
	} else if (!dependent->has_just_scanned && !job_is_waiting(&dependent->scan.job) &&
	           !link_is_broken(link)) {
		dependent->scanned = no_waits;
		dependent->doubts_until = link->trunk->congestion.sent + doubt_budget(link);
		pass_start(&dependent->scan, &scan, dependent);
	}
	dependent->has_just_scanned = false;
}

static nanos time_since(const struct node *node, nanos time)
{
	return time == NEVER ? 0 : MAX(node->now - time, 0);
}

/*
 * A dead dependent matters at once to the source, and to a node whose degree is used up. Any other
 * node asks for a sign of life only now and then.
 */
static bool needs_every_answer(const struct link *link)
{
	return link->membership->identity == MEMBER_SOURCE ||
	       link->membership->dependents >= link->node->options.degree;
}

static bool wants_answer(const struct link *link)
{
	double intervals = needs_every_answer(link) ? 0.5 : ANSWER_EVERY - 0.5;
	nanos asked_at = link->trunk->congestion.latest_mark.sent_at;

	return !asked_at ||
	       link->node->now - asked_at >= (nanos)(intervals * (double)interval_of(link));
}

double heartbeat_traffic(const struct trunk *trunk, nanos round_trip)
{
	double beats = 0, answers = 1.0 / ANSWER_EVERY;
	const struct link *link;

	TAILQ_FOREACH(link, &trunk->links, on_trunk) {
		if (!link->dependent)
			continue;
		beats = 1 / nanos_to_seconds(heartbeat_interval(link->stale_after, round_trip));
		if (needs_every_answer(link))
			answers = 1;
	}
	return beats * (1 + answers);
}

static struct heartbeat heartbeat_of(const struct link *link)
{
	const struct node *node = link->node;
	const struct membership *membership = link->membership;
	const struct waits *waits = &link->dependent->waits;
	nanos untold_since = membership->has_untold_doubt ? membership->untold_since : NEVER;

	return (struct heartbeat){
		.is_mark = wants_answer(link),
		.clock = MAX(link_other_clock(link), 0),
		.lag = time_since(node, MIN(waits->untold, untold_since)),
		.link_lag = overload_is_own(node) ? 0 : time_since(node, waits->oldest),
	};
}

/* If the link's own heartbeat would say the same as `shared`, adds the link to that one. */
static bool share(struct heartbeat *shared, const struct link *link)
{
	struct heartbeat own = heartbeat_of(link);

	if (link->lane >= CHAR_BIT * sizeof(own.other_lanes) || own.clock != shared->clock ||
	    own.lag != shared->lag || own.link_lag != shared->link_lag)
		return false;
	shared->other_lanes |= (uint64_t)1 << link->lane;
	shared->is_mark |= own.is_mark;
	return true;
}

static void send_heartbeat(struct link *link, const struct heartbeat *heartbeat)
{
	if (gauge_has_answer(&link->trunk->congestion.gauge))
		link_send_now(link, &(struct message){MESSAGE_HEARTBEAT, .heartbeat = *heartbeat});
	else if (heartbeat->is_mark)
		trunk_send_mark(link->trunk);
}

static void schedule_next(struct dependent *dependent)
{
	const struct node *node = dependent->link->node;
	struct heap *heartbeats = &node->sender->heartbeats;
	nanos interval = interval_of(dependent->link);
	/* Heartbeats fall on a grid, so that a node wakes once for all dependents. */
	nanos next = ((node->now + interval / 4) / interval + 1) * interval;

	if (node->options.without_heartbeats && dependent->queue.count == 0) {
		heap_remove(heartbeats, &dependent->heartbeat);
	} else {
		dependent->heartbeat_from = next - interval / 4;
		heap_set(heartbeats, &dependent->heartbeat, (struct heap_key){.rank = next});
	}
}

static bool is_nearly_due(const struct dependent *dependent)
{
	const struct node *node = dependent->link->node;

	return heap_entry_is_set(&dependent->heartbeat) &&
	       MIN(heap_key_of(&node->sender->heartbeats, &dependent->heartbeat).rank,
	           dependent->heartbeat_from) <= node->now;
}

/* The links of a trunk beat together, and in one message unless their lags differ. */
static void beat(struct trunk *trunk)
{
	struct link *link, *carrier = NULL;
	struct heartbeat heartbeat = {0};

	TAILQ_FOREACH(link, &trunk->links, on_trunk) {
		if (!link->dependent || !is_nearly_due(link->dependent))
			continue;
		renew_waits(link->dependent);
		schedule_next(link->dependent);
		if (trunk->node->options.without_heartbeats)
			continue;
		sampler_send(link->dependent);
		if (carrier && share(&heartbeat, link))
			continue;
		if (carrier)
			send_heartbeat(carrier, &heartbeat);
		carrier = link;
		heartbeat = heartbeat_of(link);
	}
	if (!carrier)
		return;
	send_heartbeat(carrier, &heartbeat);
	/* Updates that wait may as well go in the same packet. */
	sender_offer_turn(trunk);
}

void heartbeats_run(struct node *node)
{
	struct heap *heartbeats = &node->sender->heartbeats;

	while (heap_lowest_rank(heartbeats) <= node->now)
		beat(OWNER_OF(heap_at(heartbeats, 0), struct dependent, heartbeat)->link->trunk);
}

void heartbeats_set_untold_doubt(struct membership *membership, nanos since)
{
	const struct link *link;

	if (since == (membership->has_untold_doubt ? membership->untold_since : NEVER))
		return;
	membership->has_untold_doubt = since != NEVER;
	membership->untold_since = since;
	TAILQ_FOREACH(link, &membership->node->links, entry)
		if (link->membership == membership && link->dependent)
			sender_hasten_heartbeat(link->dependent);
}

nanos heartbeats_deadline(const struct node *node)
{
	return heap_lowest_rank(&node->sender->heartbeats);
}
