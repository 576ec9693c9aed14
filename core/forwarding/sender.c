#include "core/forwarding/sender.h"

#include "core/forwarding/overload.h"
#include "core/forwarding/worth.h"

struct sender *sender_new(void)
{
	struct sender *sender = g_new0(struct sender, 1);

	TAILQ_INIT(&sender->parked);
	return sender;
}

void sender_free(struct sender *sender)
{
	heap_clear(&sender->turns);
	heap_clear(&sender->top_ups);
	g_free(sender);
}

void sender_offer_turn(struct dependent *dependent)
{
	struct heap *turns = &dependent->link->node->sender->turns;
	const struct heap *queue = &dependent->queue;

	if (queue->count > 0 && !dependent->link->is_paused)
		heap_set(turns, &dependent->turn, heap_key_of(queue, heap_at(queue, 0)));
	else
		heap_remove(turns, &dependent->turn);
}

static bool is_queued(const struct feed *feed)
{
	return heap_entry_is_set(&feed->wait.entry) && !feed->wait.is_top_up;
}

void sender_rerank(struct feed *feed)
{
	const struct policy *policy = feed_policy(feed);
	nanos rank = policy->rank ? policy->rank(feed) : worth_rank(feed);

	heap_set(&feed->dependent->queue, &feed->wait.entry,
	         (struct heap_key){rank, feed->wait.ticket});
	sender_offer_turn(feed->dependent);
}

void sender_queue(struct feed *feed, nanos since, uint64_t ticket, nanos lag)
{
	struct feed_wait *wait = &feed->wait;

	if (wait->sent_at && since > wait->sent_at)
		wait->slowness += (since - wait->sent_at - wait->slowness) / 4;
	wait->since = since;
	wait->ticket = ticket;
	wait->lag = lag;
	feed->item->waiting++;
	feed->item->node->stats.load.backlog++;
	sender_rerank(feed);
}

static void dequeue(struct feed *feed)
{
	if (!is_queued(feed))
		return;
	feed->item->waiting--;
	feed->item->node->stats.load.backlog--;
	heap_remove(&feed->dependent->queue, &feed->wait.entry);
	sender_offer_turn(feed->dependent);
}

static void offer_top_up(struct feed *feed)
{
	const struct item *item = feed->item;
	struct node *node = item->node;
	float top_up = feed->asked.terms.top_up;

	feed->wait.is_top_up =
		top_up > 0 && node->options.send_cost && !feed_policy(feed)->without_top_ups &&
		feed->told.is_started && item->bound != UNBOUNDED &&
		item->reading.sequence > feed->told.sequence && feed_error(feed) >= top_up;
	if (feed->wait.is_top_up)
		heap_set(&node->sender->top_ups, &feed->wait.entry,
		         (struct heap_key){worth_top_up_rank(feed), feed->wait.ticket});
}

static void withdraw_top_up(struct feed *feed)
{
	if (feed->wait.is_top_up)
		heap_remove(&feed->item->node->sender->top_ups, &feed->wait.entry);
	feed->wait.is_top_up = false;
}

void sender_cancel(struct feed *feed)
{
	withdraw_top_up(feed);
	dequeue(feed);
	if (feed->wait.stored)
		feed_policy(feed)->store->discard(feed);
}

static void make_wait(struct feed *feed, enum debt debt)
{
	struct node *node = feed->item->node;
	const struct feed_store *store = feed_policy(feed)->store;
	bool is_new = !is_queued(feed);
	struct message message;

	if (is_new)
		sender_queue(feed, node->now, node->sender->next_ticket++,
		             item_news_lag(feed->item));
	if (store) {
		feed_compose(feed, debt, &message);
		store->keep(feed, &message);
	}
	if (store || !is_new)
		sender_rerank(feed);
}

/* Only a value takes the send cost. */
static bool can_pay_now(const struct feed *feed, enum debt debt)
{
	return !feed->dependent->link->is_paused &&
	       (debt != OWES_VALUE || !feed->item->node->options.send_cost);
}

void sender_check(struct feed *feed)
{
	enum debt debt = feed_debt(feed);

	withdraw_top_up(feed);
	if (debt != OWES_NOTHING && (feed->wait.stored || !can_pay_now(feed, debt))) {
		make_wait(feed, debt);
	} else if (!feed->wait.stored) {
		dequeue(feed);
		if (debt != OWES_NOTHING)
			feed_pay(feed, debt, feed->item->lag);
		offer_top_up(feed);
	}
}

/* Returns whether a value went. */
static bool serve(struct feed *feed)
{
	struct node *node = feed->item->node;
	nanos waited = node->now - feed->wait.since;
	bool is_value;

	dequeue(feed);
	if (feed->wait.stored) {
		is_value = feed_policy(feed)->store->send(feed) == MESSAGE_UPDATE;
	} else {
		enum debt debt = feed_debt(feed);

		feed_pay(feed, debt, feed->wait.lag + waited);
		is_value = debt == OWES_VALUE;
	}
	if (is_value) {
		node->stats.staleness += waited;
		overload_note_wait(feed, waited);
	}
	return is_value;
}

/* Returns whether a value went. */
static bool take_turn(struct dependent *dependent)
{
	bool is_value = !dependent->link->is_paused && serve(feed_in(&dependent->queue, 0));

	if (dependent->link->is_paused)
		sender_offer_turn(dependent);
	return is_value;
}

/* Returns whether it went. */
static bool send_top_up(struct feed *feed)
{
	withdraw_top_up(feed);
	if (feed->dependent->link->is_paused)
		return false;
	feed_pay(feed, OWES_VALUE, item_news_lag(feed->item));
	return true;
}

void sender_run(struct node *node)
{
	struct sender *sender = node->sender;

	while (sender_deadline(node) <= node->now)
		if (sender->turns.count > 0 ? take_turn(OWNER_OF(heap_at(&sender->turns, 0),
		                                                 struct dependent, turn))
		                            : send_top_up(feed_in(&sender->top_ups, 0)))
			sender->free_at = node->now + node->options.send_cost;
	if (node->membership.policy.shed)
		node->membership.policy.shed(node);
}

nanos sender_deadline(const struct node *node)
{
	const struct sender *sender = node->sender;

	return sender->turns.count + sender->top_ups.count > 0 ? sender->free_at : NEVER;
}
