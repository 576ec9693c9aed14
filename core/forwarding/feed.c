#include "core/forwarding/feed.h"

#include "core/forwarding/dependent.h"
#include "core/forwarding/overload.h"

#include <math.h>

enum debt {
	OWES_NOTHING,
	OWES_WORD, /* news about the value that the dependent holds */
	OWES_VALUE,
};

struct feed *feed_new(struct dependent *dependent, struct item *item, uint64_t sequence)
{
	struct feed *feed = g_new(struct feed, 1);

	*feed = (struct feed){.item = item,
	                      .dependent = dependent,
	                      .sequence = sequence,
	                      .place = FEED_NOT_QUEUED};
	if (!item->feeds)
		item->feeds = g_ptr_array_new();
	g_ptr_array_add(item->feeds, feed);
	return feed;
}

static void enqueue(struct feed *feed)
{
	if (feed->place == FEED_NOT_QUEUED) {
		feed->item->waiting++;
		feed->item->node->stats.load.backlog++;
	}
	send_queue_place(dependent_queue(feed->dependent), feed);
}

static void dequeue(struct feed *feed)
{
	if (feed->place == FEED_NOT_QUEUED)
		return;
	feed->item->waiting--;
	feed->item->node->stats.load.backlog--;
	send_queue_remove(dependent_queue(feed->dependent), feed);
}

static void withdraw_top_up(struct feed *feed)
{
	if (feed->awaits_top_up)
		send_queue_remove(&feed->item->node->top_ups, feed);
	feed->awaits_top_up = false;
}

void feed_free(struct feed *feed)
{
	struct item *item = feed->item;

	feed_drop_waiting(feed);
	g_ptr_array_remove(item->feeds, feed);
	if (item->feeds->len == 0)
		g_clear_pointer(&item->feeds, g_ptr_array_unref);
	item_review_later(item);
	g_free(feed);
}

void feed_ask(struct feed *feed, const struct message *want)
{
	struct item *item = feed->item;

	if (want->radius > feed->asked)
		item_review_later(item);
	feed->request = want->number;
	feed->asked = want->radius;
	feed->floor = want->floor;
	feed->terms = want->terms;
	feed->is_confirmed = false;
	if (item->node->role->feed_asked)
		item->node->role->feed_asked(item, feed->asked, feed->floor);
	feed_review(feed, 0);
}

/* A provider promises what it was asked for, or else the best that it can. */
static fixed grant(const struct feed *feed)
{
	return MAX(feed->asked, feed->item->bound);
}

/* The naive filter takes the node's own value for the source's. */
static struct interval believed_possible(const struct item *item)
{
	return item->node->options.naive_filter ? interval_possible(&item->reading.value, 0)
	                                        : item->possible;
}

/* A dependent is safe while every value the source might have is one it tolerates. */
static bool is_safe(const struct feed *feed)
{
	return interval_contains(interval_tolerated(&feed->held, grant(feed)),
	                         believed_possible(feed->item));
}

static bool needs_newer_value(const struct feed *feed)
{
	const struct item *item = feed->item;
	/* Then the source keeps the dependent's record, and says by tags when to send. */
	bool follows_tags = item->node->tagging == TAGGING_SOURCE && feed->is_confirmed &&
	                    item->bound <= feed->asked;

	if (item->bound == UNBOUNDED || item->reading.sequence == feed->sequence)
		return false;
	if (feed->sequence < feed->floor && feed->floor <= item->reading.sequence)
		return true;
	return !follows_tags && !is_safe(feed);
}

static enum debt debt_of(const struct feed *feed, fixed tag)
{
	const struct item *item = feed->item;
	enum debt current = item->reading.sequence == feed->sequence ? OWES_WORD : OWES_VALUE;

	/* The first message lets the dependent leave its old provider, so it must be a good one. */
	if (!feed->is_started)
		return feed->dependent->is_admitted && item->bound <= feed->asked &&
		                       item->reading.sequence >= feed->floor
		               ? current
		               : OWES_NOTHING;
	if (feed->asked < tag || needs_newer_value(feed))
		return current;
	return feed->granted != grant(feed) || feed->answered != feed->request ? OWES_WORD
	                                                                       : OWES_NOTHING;
}

/* For how long the news that the item has now has been on its way. */
static nanos lateness_of(const struct item *item)
{
	return item->bound == UNBOUNDED ? item->node->now - item->unbounded_since : item->lateness;
}

/* Writes the message that pays the debt, and counts the dependent as having it. */
static void compose(struct feed *feed, enum debt debt, fixed tag, struct message *message)
{
	const struct item *item = feed->item;

	feed->is_started = true;
	feed->is_disowned = false;
	feed->answered = feed->request;
	feed->granted = grant(feed);
	*message = (struct message){.kind = debt == OWES_VALUE ? MESSAGE_UPDATE : MESSAGE_VOUCH,
	                            .name = item->name,
	                            .number = feed->request,
	                            .radius = feed->granted,
	                            .duration = lateness_of(item),
	                            .tag = feed->asked < tag ? tag : 0};
	if (item->bound != UNBOUNDED)
		feed->is_confirmed = feed->granted == feed->asked;
	if (debt == OWES_VALUE) {
		message->reading = item->reading;
		feed->sent_at = item->node->now;
	}
	if (debt == OWES_VALUE || feed->sequence == item->reading.sequence) {
		feed->sequence = item->reading.sequence;
		feed->held = item->reading.value;
	}
}

/* Returns whether it was a value. */
static bool pay(struct feed *feed, enum debt debt, fixed tag, nanos lateness)
{
	struct message message;

	compose(feed, debt, tag, &message);
	if (message.radius != UNBOUNDED)
		message.duration = lateness;
	link_send(feed->dependent->link, &message);
	return debt == OWES_VALUE;
}

static void start_waiting(struct feed *feed, nanos since, uint64_t ticket, nanos lateness)
{
	if (feed->sent_at && since > feed->sent_at)
		feed->slowness += (since - feed->sent_at - feed->slowness) / 4;
	feed->due_since = since;
	feed->ticket = ticket;
	feed->lateness = lateness;
}

static void post(struct feed *feed, enum debt debt, fixed tag)
{
	struct message message;

	compose(feed, debt, tag, &message);
	outbox_add(&feed->outbox, feed->item->node, &message);
}

double feed_error(const struct feed *feed)
{
	const struct value *value = &feed->item->reading.value;

	if (!value_is_measurable(value) || !value_is_measurable(&feed->held))
		return INFINITY;
	return fabs(fixed_to_double(value->amount) - fixed_to_double(feed->held.amount));
}

/* Under source-based tagging, a dependent must hold exactly what the source has recorded. */
static void offer_top_up(struct feed *feed)
{
	const struct item *item = feed->item;
	struct node *node = item->node;

	feed->awaits_top_up = feed->terms.top_up > 0 && node->options.send_cost &&
	                      node->tagging != TAGGING_SOURCE && feed->is_started &&
	                      item->bound != UNBOUNDED && item->reading.sequence > feed->sequence &&
	                      feed_error(feed) >= feed->terms.top_up;
	if (feed->awaits_top_up)
		send_queue_place(&node->top_ups, feed);
}

void feed_send_top_up(struct feed *feed)
{
	withdraw_top_up(feed);
	pay(feed, OWES_VALUE, 0, lateness_of(feed->item));
}

void feed_review(struct feed *feed, fixed tag)
{
	struct node *node = feed->item->node;
	enum debt debt = debt_of(feed, tag);
	bool has_way_clear =
		node->options.send_cost ? debt != OWES_VALUE : !feed->dependent->link->is_paused;

	withdraw_top_up(feed);
	if (!outbox_first(&feed->outbox) && (debt == OWES_NOTHING || has_way_clear)) {
		dequeue(feed);
		if (debt != OWES_NOTHING)
			pay(feed, debt, tag, feed->item->lateness);
		offer_top_up(feed);
	} else if (debt != OWES_NOTHING) {
		if (feed->place == FEED_NOT_QUEUED)
			start_waiting(feed, node->now, node->next_ticket++,
			              lateness_of(feed->item));
		if (outbox_is_used_by(node))
			post(feed, debt, tag);
		enqueue(feed);
	}
}

/* Returns whether it was a value. */
static bool send_from_outbox(struct feed *feed)
{
	struct node *node = feed->item->node;
	struct snapshot *first = outbox_first(&feed->outbox);
	bool is_value = first->message.kind == MESSAGE_UPDATE;

	first->message.duration += node->now - first->due_since;
	link_send(feed->dependent->link, &first->message);
	outbox_remove_first(&feed->outbox, node);

	const struct snapshot *next = outbox_first(&feed->outbox);

	if (next) {
		start_waiting(feed, next->due_since, next->ticket, next->message.duration);
		enqueue(feed);
	}
	return is_value;
}

bool feed_send_waiting(struct feed *feed)
{
	struct node *node = feed->item->node;
	nanos waited = node->now - feed->due_since;

	dequeue(feed);
	bool is_value = outbox_first(&feed->outbox)
	                        ? send_from_outbox(feed)
	                        : pay(feed, debt_of(feed, 0), 0, feed->lateness + waited);

	if (!is_value)
		return false;
	node->stats.staleness += waited;
	overload_note_wait(feed, waited);
	return true;
}

void feed_drop_waiting(struct feed *feed)
{
	withdraw_top_up(feed);
	dequeue(feed);
	while (outbox_first(&feed->outbox))
		outbox_remove_first(&feed->outbox, feed->item->node);
}

static void disown(struct feed *feed, nanos lateness)
{
	const struct snapshot *first = outbox_first(&feed->outbox);

	link_send(feed->dependent->link,
	          &(struct message){.kind = MESSAGE_VOUCH,
	                            .name = feed->item->name,
	                            .number = first ? first->message.number : feed->answered,
	                            .radius = UNBOUNDED,
	                            .duration = lateness});
	/* What waits in the outbox will vouch again by itself. */
	if (first)
		return;
	feed->is_disowned = true;
	feed->granted = UNBOUNDED;
	enqueue(feed);
}

nanos feed_own_up(struct feed *feed)
{
	const struct node *node = feed->item->node;
	nanos waited = node->now - feed->due_since;

	/* The dependent relies on neither of these. */
	if (feed->is_disowned || !feed->is_started)
		return 0;
	bool is_held = waited > 2 * overload_limit(node) && overload_may_hold(feed) &&
	               !outbox_first(&feed->outbox);
	/* No one link may lag by much, yet their waits add up along the path. */
	bool is_late = feed->lateness > 0 && feed->lateness + waited > node_lag_limit(node);

	if (is_held || is_late)
		disown(feed, feed->lateness + waited);
	return is_held ? 0 : waited;
}
