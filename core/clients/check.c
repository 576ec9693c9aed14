#include "core/clients/check.h"

#include "core/clients/audience.h"
#include "core/clients/delivery.h"
#include "core/clients/subscription_state.h"

/* Doubts are checked at most this many times in --stale-after, however many there are. */
enum { DOUBT_CHECKS = 32 };

/* A client is safe while every value the source might have is one it tolerates. */
static inline bool is_safe(const struct subscription *subscription)
{
	const struct item *item = subscription->item;

	if (G_UNLIKELY(subscription->has_tuple))
		return tuple_is_tolerated(subscription->tuple, &subscription->channel->tolerance,
		                          &item->reading.value, item->bound);
	return interval_contains(subscription->tolerated, item->possible);
}

/* Whether the node's own value would make the client safe. */
static inline bool is_vouched(const struct subscription *subscription)
{
	const struct item *item = subscription->item;

	/* A change to or from NaN or a huge value is always sent, so any bound vouches for it. */
	if (item->bound == 0 || !value_kind_has_size(item->reading.value.kind))
		return item->bound != UNBOUNDED;
	delivery_prepare(subscription, &item->reading);
	return item->bound <= item->node->clients->delivery_radius;
}

static inline enum copy_kind copy_owed(const struct subscription *subscription)
{
	const struct value *value = &subscription->item->reading.value;

	if (value_has_numbers(value))
		return COPY_NUMBER;
	if (value->kind == VALUE_NAN || subscription->copy >= COPY_NAN)
		return COPY_NAN;
	/* An expression is absent only until the source has its first result. */
	return subscription->subscriber->kind->hears_of_absence &&
	                       !name_is_expression(subscription->item->name)
	               ? COPY_ABSENT
	               : COPY_NONE;
}

/*
 * Whether the client's first value was published before it subscribed. If a subscription to a
 * single item is content with no value, it came before the item, and the value is news.
 */
static inline bool is_catching_up(const struct subscription *subscription)
{
	return subscription->copy < COPY_NAN &&
	       (subscription->state != SUBSCRIPTION_CONTENT || subscription->channel->watch);
}

static inline enum subscription_state serve(struct subscription *subscription)
{
	const struct reading *reading = &subscription->item->reading;
	enum copy_kind owed = copy_owed(subscription);

	if (subscription_has_copy(subscription, owed))
		return SUBSCRIPTION_CONTENT;
	if (subscription->subscriber->is_paused)
		return SUBSCRIPTION_DUE;
	/* The item has been deleted, or the source has started again without it. */
	if (owed == COPY_NAN && reading->value.kind == VALUE_ABSENT)
		subscription_deliver_nan(subscription, reading->sequence);
	else if (is_catching_up(subscription))
		subscription_deliver_first(subscription, owed);
	else
		subscription_deliver(subscription, reading, owed);
	return SUBSCRIPTION_CONTENT;
}

/*
 * Whether the client's copy is outside its tolerance of the node's own value. The client then gets
 * the node's value even in doubt, as the better of the two. The exception is just after a move,
 * when the node may have nothing from the new owner, or only something old.
 */
static bool is_outdated(const struct subscription *subscription)
{
	return subscription->copy == COPY_NUMBER && !subscription->has_moved &&
	       !subscription_tolerates_value(subscription);
}

G_GNUC_NO_INLINE static enum subscription_state doubt(struct subscription *subscription)
{
	const struct item *item = subscription->item;
	struct node *node = item->node;
	nanos since = item->bound == UNBOUNDED ? item->unbounded_since : node->now;

	subscription->unsafe_since = MIN(subscription->unsafe_since, since);
	nanos stale_at = subscription->unsafe_since + node->stale_after;

	if (subscription->copy == COPY_NAN)
		return SUBSCRIPTION_STALE;
	if (node->now < stale_at) {
		if (is_outdated(subscription) && serve(subscription) == SUBSCRIPTION_DUE)
			return SUBSCRIPTION_DUE;
		node->clients->doubt_deadline =
			TAILQ_EMPTY(&node->clients->doubted)
				? stale_at
				: MIN(node->clients->doubt_deadline, stale_at);
		return SUBSCRIPTION_DOUBTED;
	}
	if (subscription->subscriber->is_paused)
		return SUBSCRIPTION_DUE;
	subscription_deliver_nan(subscription, SEQUENCE_NONE);
	return SUBSCRIPTION_STALE;
}

static inline void check(struct subscription *subscription)
{
	bool safe = is_safe(subscription);

	if (!safe && subscription->subscriber->kind->notice) {
		subscription->subscriber->kind->notice(subscription->channel);
	} else if (safe || is_vouched(subscription)) {
		subscription->unsafe_since = NEVER;
		subscription->has_moved = false;
		subscription_set_state(subscription,
		                       safe ? SUBSCRIPTION_CONTENT : serve(subscription));
	} else {
		subscription_set_state(subscription, doubt(subscription));
	}
}

void subscription_check(struct subscription *subscription)
{
	check(subscription);
}

static bool is_content_with(const struct subscription *subscription, uint32_t version)
{
	return subscription->state == SUBSCRIPTION_CONTENT && subscription->copy == COPY_NUMBER &&
	       !subscription->has_tuple && subscription->copy_version == version;
}

/*
 * Subscribers of one channel mostly lie side by side, and have the same copy. The first
 * subscription has just gone from `version` to a newer one. Its neighbours that still have
 * `version` get the same delivery with no check. Returns how many did.
 */
static size_t deliver_to_alike(struct subscription *const *subscriptions, size_t count,
                               uint32_t version)
{
	const struct subscription first = *subscriptions[0];
	const struct subscriber_kind *kind = first.subscriber->kind;
	struct node *node = first.item->node;
	const struct delivery *delivery = &node->clients->delivery;
	size_t next = 1;

	for (; next < count; next++) {
		struct subscription *subscription = subscriptions[next];
		struct subscriber *subscriber = subscription->subscriber;

		if (subscription->channel != first.channel ||
		    !is_content_with(subscription, version) || subscriber->kind != kind ||
		    subscriber->is_paused)
			break;
		subscription->copy_version = first.copy_version;
		subscription->tolerated = first.tolerated;
		delivery_hand_over(subscription, delivery);
	}
	if (!kind->is_observer)
		node->stats.load.deliveries += next - 1;
	return next - 1;
}

__attribute__((noinline, flatten)) static void
check_several(struct subscription *const *subscriptions, size_t count, struct interval *calm)
{
	struct interval all = INTERVAL_ALL;

	for (size_t i = 1; i < count; i++)
		__builtin_prefetch(subscriptions[i]->subscriber);
	for (size_t i = 0; i < count; i++) {
		struct subscription *subscription = subscriptions[i];
		uint32_t version = subscription->copy_version;
		bool may_lead = i + 1 < count && is_content_with(subscription, version);

		if (subscription->state != SUBSCRIPTION_DUE)
			check(subscription);
		all = interval_intersection(all, subscription_calm(subscription));
		if (may_lead && subscription->copy_version != version &&
		    is_content_with(subscription, subscription->copy_version))
			i += deliver_to_alike(subscriptions + i, count - i, version);
	}
	*calm = all;
}

/*
 * No interval tells whether the readers of a tuple are content, so each change visits them all. But
 * those of one channel mostly lie side by side and have the same tuple, so one check serves them.
 */
G_GNUC_NO_INLINE static void check_tuple_readers(struct subscription *const *subscriptions,
                                                 size_t count, struct interval *calm)
{
	const struct subscription *safe = NULL;

	for (size_t i = 0; i < count; i++) {
		struct subscription *each = subscriptions[i];

		if (each->state == SUBSCRIPTION_CONTENT && each->has_tuple && !each->has_moved) {
			if (safe && safe->channel == each->channel && safe->tuple == each->tuple)
				continue;
			safe = is_safe(each) ? each : NULL;
			if (safe)
				continue;
		}
		if (each->state != SUBSCRIPTION_DUE)
			check(each);
	}
	*calm = INTERVAL_EMPTY;
}

__attribute__((noinline, flatten)) static void check_one(struct subscription *subscription,
                                                         struct interval *calm)
{
	if (subscription->state != SUBSCRIPTION_DUE)
		check(subscription);
	*calm = subscription_calm(subscription);
}

void subscription_check_each(struct subscription *const *subscriptions, size_t count,
                             struct interval *calm)
{
	if (count == 1)
		check_one(subscriptions[0], calm);
	else if (count > 0 && G_UNLIKELY(subscriptions[0]->has_tuple))
		check_tuple_readers(subscriptions, count, calm);
	else
		check_several(subscriptions, count, calm);
}

static void check_alone(struct subscription *subscription)
{
	item_refresh(subscription->item);
	check(subscription);
	audience_note(&subscription->item->audience, subscription);
}

/*
 * Gives NaN to a client that is late twice in a row, and returns whether it did. NaN costs as much
 * to send as a value, but stays right. So it saves room only if the item goes on changing, and that
 * matters only if others are waiting.
 */
static bool shed_if_late_again(struct subscription *subscription, nanos patience)
{
	const struct subscription *next = TAILQ_NEXT(subscription, entry);
	bool was_late = subscription->was_late;

	subscription->was_late = subscription_wait(subscription) >= patience;
	if (!was_late || !subscription->was_late || is_safe(subscription) ||
	    next == subscription->subscriber->background)
		return false;
	subscription_deliver_nan(subscription, SEQUENCE_NONE);
	subscription->unsafe_since = NEVER;
	subscription_change_state(subscription, SUBSCRIPTION_DUE);
	return true;
}

void subscription_take_turn(struct subscription *subscription, nanos patience)
{
	if (subscription->copy == COPY_NUMBER && shed_if_late_again(subscription, patience))
		return;
	/* A subscription is not checked while it is due, so a doubt may have ended unnoticed. */
	if (subscription->only_waits ||
	    subscription->unsafe_since <= subscription->item->tightened_at)
		subscription->unsafe_since = NEVER;
	check_alone(subscription);
}

nanos subscription_doubt_deadline(const struct node *node)
{
	const struct clients *clients = node->clients;

	return TAILQ_EMPTY(&clients->doubted) || job_is_waiting(&clients->doubt_check)
	               ? NEVER
	               : clients->doubt_deadline;
}

static bool check_some_doubts(struct job *job)
{
	struct clients *clients = OWNER_OF(job, struct clients, doubt_check);
	struct node *node = clients->node;

	for (struct subscription *each; (each = clients->next_doubted);) {
		if (!work_remains(&node->work))
			return false;
		clients->next_doubted = TAILQ_NEXT(each, entry);
		check_alone(each);
		work_charge(&node->work, WORK_STEP / 2);
	}
	clients->doubt_deadline =
		MAX(clients->doubt_deadline, node->now + node->stale_after / DOUBT_CHECKS + 1);
	return true;
}

void subscription_check_doubts(struct node *node)
{
	node->clients->doubt_deadline = NEVER;
	node->clients->next_doubted = TAILQ_FIRST(&node->clients->doubted);
	job_start(&node->work, &node->clients->doubt_check, check_some_doubts);
}
