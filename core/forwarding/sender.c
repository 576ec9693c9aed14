#include "core/forwarding/sender.h"

#include "core/forwarding/news.h"
#include "core/forwarding/overload.h"
#include "core/forwarding/sampler.h"
#include "core/forwarding/worth.h"

#include <stdlib.h>

/* A background message is as long as several updates, so the background gets a third of a link. */
enum { URGENT_SENDS_IN_A_ROW = 7 };

enum { LARGEST_BATCH = 256 };

/* In bytes: an update, and all the messages that bring a dependent one more item. */
enum { SMALL_UPDATE = 6, BACKGROUND_JOB = 32 };

struct sender *sender_new(void)
{
	struct sender *sender = g_new0(struct sender, 1);

	TAILQ_INIT(&sender->parked);
	return sender;
}

void sender_free(struct sender *sender)
{
	heap_clear(&sender->heartbeats);
	heap_clear(&sender->top_ups);
	g_free(sender);
}

static struct heap_key most_urgent_key(const struct link *link)
{
	const struct heap *queue = &link->dependent->queue;

	return heap_key_of(queue, heap_at(queue, 0));
}

/* The link whose waiting feed is the most urgent, or NULL if no feed waits. */
static struct link *urgent_link(const struct trunk *trunk)
{
	struct link *link, *best = NULL;

	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		if (link->dependent && link->dependent->queue.count > 0 &&
		    (!best || most_urgent_key(link).rank < most_urgent_key(best).rank))
			best = link;
	return best;
}

static size_t background_work(const struct link *link)
{
	return link->pending.length + (link->dependent ? link->dependent->first_values.count : 0);
}

bool link_is_busy(const struct link *link)
{
	return background_work(link) >
	       (link->trunk->is_full ? 0 : trunk_packet_space(link->trunk) / BACKGROUND_JOB);
}

static struct link *background_link(const struct trunk *trunk)
{
	struct link *link;

	TAILQ_FOREACH(link, &trunk->links, on_trunk)
		if (background_work(link) > 0)
			break;
	return link;
}

void sender_offer_turn(struct trunk *trunk)
{
	struct node *node = trunk->node;
	const struct link *urgent = urgent_link(trunk);
	bool has_work = urgent || background_link(trunk);
	nanos opens_at = has_work ? trunk_next_packet_at(trunk) : NEVER;

	if (trunk->throttles_input && !urgent)
		trunk_unthrottle_input(trunk);
	if (opens_at > node->now) {
		if (has_work && congestion_lacks_mark(&trunk->congestion))
			trunk_send_mark(trunk);
		if (has_work && !trunk->is_full && trunk_opens_at(trunk) > node->now)
			congestion_note_wait(&trunk->congestion);
		heap_remove(&node->uplink->ready, &trunk->ready);
		trunk_wake_at(trunk, opens_at);
		return;
	}
	trunk_wake_at(trunk, NEVER);
	heap_set(&node->uplink->ready, &trunk->ready,
	         urgent ? most_urgent_key(urgent) : (struct heap_key){.rank = node->now});
}

static void beat_by(struct dependent *dependent, nanos time)
{
	struct heap *heartbeats = &dependent->link->node->sender->heartbeats;

	if (!heap_entry_is_set(&dependent->heartbeat) ||
	    time < heap_key_of(heartbeats, &dependent->heartbeat).rank)
		heap_set(heartbeats, &dependent->heartbeat, (struct heap_key){.rank = time});
}

G_GNUC_NO_INLINE void sender_hasten_heartbeat(struct dependent *dependent)
{
	dependent->heartbeat_from = NEVER;
	beat_by(dependent, dependent->link->node->now);
}

/* A heartbeat that is nearly due saves a packet by going with an update. */
static void take_heartbeat_along(struct dependent *dependent)
{
	if (dependent->link->node->now >= dependent->heartbeat_from &&
	    dependent->link->trunk->packet_size > 0)
		sender_hasten_heartbeat(dependent);
}

static bool is_top_up(const struct feed *feed)
{
	return feed->wait.heap == &feed->item->node->sender->top_ups;
}

void sender_rerank(struct feed *feed)
{
	const struct policy *policy = feed_policy(feed);
	nanos rank = policy->rank ? policy->rank(feed) : worth_rank(feed);

	heap_set(feed->wait.heap, &feed->wait.entry, (struct heap_key){rank, feed->wait.ticket});
	sender_offer_turn(feed->dependent->link->trunk);
}

void sender_queue(struct feed *feed, nanos since, uint64_t ticket, nanos lag)
{
	struct dependent *dependent = feed->dependent;
	struct feed_wait *wait = &feed->wait;
	bool is_first = feed->told.sequence == SEQUENCE_NONE && !feed->told.is_started;

	if (wait->sent_at && since > wait->sent_at)
		wait->slowness += (since - wait->sent_at - wait->slowness) / 4;
	wait->since = since;
	wait->ticket = ticket;
	wait->lag = lag;
	wait->heap = is_first ? &dependent->first_values : &dependent->queue;
	if (!is_first) {
		waits_note(&dependent->waits, feed);
		waits_note(&dependent->scanned, feed);
	}
	feed->item->waiting++;
	feed->item->node->stats.load.backlog++;
	sender_rerank(feed);
	/*
	 * An early heartbeat warns the dependent of news that is already late. A node without
	 * regular heartbeats needs one whenever a feed waits, to doubt it in time.
	 */
	nanos stale_after = dependent->link->stale_after;

	if (lag > stale_after / 2 || !heap_entry_is_set(&dependent->heartbeat))
		beat_by(dependent, feed->item->node->now + stale_after / 16);
}

static void withdraw_top_up(struct feed *feed)
{
	if (is_top_up(feed))
		heap_remove(g_steal_pointer(&feed->wait.heap), &feed->wait.entry);
}

/* The caller offers the link its turn afresh. */
static void dequeue(struct feed *feed)
{
	sampler_end_wait(feed);
	feed->item->waiting--;
	feed->item->node->stats.load.backlog--;
	heap_remove(g_steal_pointer(&feed->wait.heap), &feed->wait.entry);
}

G_GNUC_NO_INLINE static void offer_top_up(struct feed *feed)
{
	const struct item *item = feed->item;
	float top_up = feed->asked.terms.top_up;

	if (top_up == 0 || feed_policy(feed)->without_top_ups || !feed->told.is_started ||
	    item->bound == UNBOUNDED || item->reading.sequence <= feed->told.sequence ||
	    feed_error(feed) < top_up)
		return;
	feed->wait.heap = &item->node->sender->top_ups;
	heap_set(feed->wait.heap, &feed->wait.entry,
	         (struct heap_key){worth_top_up_rank(feed), feed->wait.ticket});
}

void sender_cancel(struct feed *feed)
{
	withdraw_top_up(feed);
	if (!feed->wait.heap)
		return;
	dequeue(feed);
	if (feed->wait.spooled)
		feed_policy(feed)->spool->discard(feed);
	sender_offer_turn(feed->dependent->link->trunk);
}

G_GNUC_NO_INLINE void sender_defer(struct feed *feed)
{
	struct node *node = feed->item->node;

	if (feed->wait.heap)
		sender_rerank(feed);
	else
		sender_queue(feed, node->now, node->sender->next_ticket++,
		             item_news_lag(feed->item));
	sampler_note_wait(feed);
	/* A radius of 0 asks for every change. On a fast link, any feed can have that cheaply. */
	if (feed->told.is_started &&
	    (feed->asked.radius == 0 ||
	     congestion_is_fast(&feed->dependent->link->trunk->congestion)))
		trunk_throttle_input(feed->dependent->link->trunk);
}

bool sender_can_pay(const struct feed *feed, enum debt debt)
{
	const struct link *link = feed->dependent->link;

	/* Only a value takes the send cost. */
	if (!trunk_has_room(link->trunk) || (debt == OWES_VALUE && link->node->options.send_cost))
		return false;
	/* A feed that asks for every change would miss some if it waited for a fuller packet. */
	return feed->asked.radius == 0 || trunk_can_send(link->trunk);
}

G_GNUC_NO_INLINE static void check_any(struct feed *feed)
{
	const struct spool *spool = feed_policy(feed)->spool;

	withdraw_top_up(feed);
	if (spool && spool->take(feed))
		return;
	enum debt debt = feed_debt(feed);

	if (debt != OWES_NOTHING && !sender_can_pay(feed, debt)) {
		sender_defer(feed);
		return;
	}
	sender_cancel(feed);
	if (debt != OWES_NOTHING) {
		feed_pay(feed, debt, feed->item->lag);
		take_heartbeat_along(feed->dependent);
	}
	if (debt != OWES_NOTHING && feed_is_replaying(feed))
		sender_defer(feed);
	else
		offer_top_up(feed);
}

G_GNUC_NO_INLINE static void pay_or_defer(struct feed *feed)
{
	struct link *link = feed->dependent->link;
	struct message message;

	if (!sender_can_pay(feed, OWES_VALUE)) {
		sender_defer(feed);
		return;
	}
	feed_compose_steadily(feed, &message);
	link_send_now(link, &message);
	take_heartbeat_along(feed->dependent);
	trunk_start_stretch(link->trunk);
}

void sender_check(struct feed *feed)
{
	struct link *link = feed->dependent->link;
	struct message message;

	sampler_note_change(feed);
	if (G_UNLIKELY(!feed_is_steady(feed))) {
		check_any(feed);
	} else if (feed_is_safe(feed, feed->told.bound, feed->item->possible)) {
		offer_top_up(feed);
	} else if (G_LIKELY(link_is_in_stretch(link))) {
		feed_compose_steadily(feed, &message);
		link_send_in_stretch(link, &message);
		take_heartbeat_along(feed->dependent);
	} else {
		pay_or_defer(feed);
	}
}

/* Returns whether a value went. */
static bool pay_after(struct feed *feed, nanos waited)
{
	enum debt debt = feed_debt(feed);

	/* A doubt has told of the wait already, and the value that ends it is the latest. */
	feed_pay(feed, debt, feed->told.is_doubted ? 0 : feed->wait.lag + waited);
	return debt == OWES_VALUE;
}

/* Returns whether a value went. */
static bool serve(struct feed *feed)
{
	struct node *node = feed->item->node;
	nanos waited = node->now - feed->wait.since;
	bool is_urgent = feed->wait.heap == &feed->dependent->queue;

	dequeue(feed);
	bool is_value =
		feed->wait.spooled ? feed_policy(feed)->spool->send(feed) : pay_after(feed, waited);

	take_heartbeat_along(feed->dependent);
	if (is_value)
		node->stats.staleness += waited;
	if (is_value && is_urgent)
		overload_note_wait(feed, waited);
	if (feed_is_replaying(feed))
		sender_defer(feed);
	return is_value;
}

static int by_sequence(const void *first, const void *second)
{
	uint64_t a = (*(struct feed *const *)first)->item->reading.sequence;
	uint64_t b = (*(struct feed *const *)second)->item->reading.sequence;

	return (a > b) - (a < b);
}

/* Updates that leave together arrive together, and in the source's order they encode smallest. */
static void send_batch(struct link *link)
{
	struct heap *queue = &link->dependent->queue;
	struct feed *batch[LARGEST_BATCH];
	size_t count = MIN(MIN(queue->count, LARGEST_BATCH),
	                   trunk_packet_space(link->trunk) / SMALL_UPDATE + 1);

	for (size_t i = 0; i < count; i++) {
		batch[i] = feed_in(queue, 0);
		heap_remove(queue, &batch[i]->wait.entry);
	}
	qsort((void *)batch, count, sizeof(struct feed *), by_sequence);
	for (size_t i = 0; i < count; i++)
		serve(batch[i]);
	link->trunk->urgent_sends += (unsigned)count;
}

/* Returns whether a value went. The links of a trunk take turns. */
static bool send_background(struct link *link)
{
	struct trunk *trunk = link->trunk;

	trunk->urgent_sends -= MIN(trunk->urgent_sends, URGENT_SENDS_IN_A_ROW);
	TAILQ_REMOVE(&trunk->links, link, on_trunk);
	TAILQ_INSERT_TAIL(&trunk->links, link, on_trunk);
	/* First values go before the other messages, which would only start more feeds. */
	if (link->dependent && link->dependent->first_values.count > 0)
		return serve(feed_in(&link->dependent->first_values, 0));
	link_send_pending(link);
	return false;
}

/* Returns whether the send cost is due. One of the two links may be NULL. */
static bool send_next(struct trunk *trunk, struct link *urgent, struct link *background)
{
	bool has_cost = trunk->node->options.send_cost;

	if (!background)
		trunk->urgent_sends = 0;
	else if (!urgent || trunk->urgent_sends >= URGENT_SENDS_IN_A_ROW)
		return send_background(background) && has_cost;
	if (!has_cost) {
		send_batch(urgent);
		return false;
	}
	trunk->urgent_sends++;
	return serve(feed_in(&urgent->dependent->queue, 0));
}

/* Fills a packet, or under a send cost sends one value. Returns whether that cost is due. */
static bool take_turn(struct trunk *trunk)
{
	bool is_costly = false;

	while (!is_costly && trunk_has_room(trunk)) {
		struct link *urgent = urgent_link(trunk), *background = background_link(trunk);

		if (!urgent && !background)
			break;
		is_costly = send_next(trunk, urgent, background);
	}
	sender_offer_turn(trunk);
	return is_costly;
}

/* Returns whether the top-up was sent. */
static bool send_top_up(struct feed *feed)
{
	withdraw_top_up(feed);
	if (!trunk_can_send(feed->dependent->link->trunk))
		return false;
	feed_pay(feed, OWES_VALUE, item_news_lag(feed->item));
	return true;
}

static nanos next_send_at(const struct node *node)
{
	if (node->uplink->ready.count + node->sender->top_ups.count == 0)
		return NEVER;
	return MAX(node->sender->free_at, node->uplink->limit.free_at);
}

G_GNUC_NO_INLINE static void send_what_is_due(struct node *node)
{
	struct uplink *uplink = node->uplink;

	while (heap_lowest_rank(&uplink->waking) <= node->now)
		sender_offer_turn(OWNER_OF(heap_at(&uplink->waking, 0), struct trunk, waking));
	while (next_send_at(node) <= node->now)
		if (uplink->ready.count > 0
		            ? take_turn(OWNER_OF(heap_at(&uplink->ready, 0), struct trunk, ready))
		            : send_top_up(feed_in(&node->sender->top_ups, 0)))
			node->sender->free_at = node->now + node->options.send_cost;
}

void sender_run(struct node *node)
{
	if (node->uplink->waking.count + node->uplink->ready.count + node->sender->top_ups.count >
	    0)
		send_what_is_due(node);
	if (node->policy.shed)
		node->policy.shed(node);
}

__attribute__((flatten, hot)) void sender_check_all(struct item *item)
{
	for (struct feed *feed = item->feeds; feed; feed = feed->next) {
		if (feed->next)
			feed_prefetch(feed->next);
		sender_check(feed);
	}
	sender_run(item->node);
}

nanos sender_deadline(const struct node *node)
{
	return nanos_earlier(heap_lowest_rank(&node->uplink->waking), next_send_at(node));
}
