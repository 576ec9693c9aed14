#include "core/clients/match.h"

#include "core/clients/psubscription.h"

#define REFUSAL_TIME (5 * SECOND)

bool watch_admits_match(struct watch *watch, struct span name, bool is_first)
{
	struct node *node = watch->node;
	g_autoptr(GError) error = NULL;

	if (watch->refusal || watch->psubscriptions->len == 0 || !watch_scopes_allow(watch, name))
		return false;
	if (!is_first)
		watch_note_later_match(watch);
	if (!subscription_has_room(node, is_first ? MEMORY_FOR_NEW_WORK : MEMORY_FOR_OLD_WORK,
	                           watch->psubscriptions->len, &error))
		watch_give_up(watch, error);
	return !error;
}

void watch_match(struct watch *watch, struct item *item, bool is_first)
{
	const GPtrArray *psubscriptions = watch->psubscriptions;

	if (watch_has_match(watch, item))
		return;
	/* The source may have heard of a claim before this node, or may not have heard yet. */
	if (node_route(item->node, item->name, NULL) != item->membership) {
		item->membership->has_stray_matches = true;
		return;
	}
	watch_add_match(watch, item);
	for (guint i = 0; i < psubscriptions->len; i++)
		psubscription_add(psubscriptions->pdata[i], item, !is_first);
}

void watch_give_up(struct watch *watch, const GError *cause)
{
	struct node *node = watch->node;

	watch->refusal = g_error_new(cause->domain, cause->code, "cannot follow all of %s: %s",
	                             quote_span(watch->channel->text).text, cause->message);
	watch->refused_until = node->now + REFUSAL_TIME;
	g_queue_push_tail(&node->clients->given_up, channel_ref(watch->channel));
	node_log(node, "%s", watch->refusal->message);
	for (guint i = 0; i < watch->psubscriptions->len; i++)
		psubscription_evict(watch->psubscriptions->pdata[i], watch->refusal);
}

void watch_move(struct subscription *subscription, struct item *successor)
{
	struct watch *watch = subscription->channel->watch;
	struct psubscription *psubscription =
		subscriber_entry(subscription->subscriber, subscription->channel);
	struct item *item = subscription->item;

	item->membership->has_stray_matches = true;
	if (watch_has_match(watch, item)) {
		watch_matches_remove(&watch->matches, item);
		if (!watch_has_match(watch, successor))
			watch_add_match(watch, successor);
	}
	if (psubscription_find(psubscription, successor)) {
		psubscription_remove(psubscription, subscription);
		return;
	}
	item->matches--;
	successor->matches++;
	subscription_move(subscription, successor);
	item_tidy_later(successor);
}

/* A client that still has a number is owed NaN. Its delivery has the item tidied again. */
void watches_tidy(struct item *item)
{
	if (item->matches == 0 || !item->membership->kind->is_deleted(item))
		return;
	for (uint32_t index = item->audience.count; index-- > 0;) {
		struct subscription *subscription = item->audience.subscriptions[index];
		struct channel *channel = subscription->channel;

		work_charge(&item->node->work, WORK_LOOK);
		if (channel->watch && watch_has_match(channel->watch, item))
			watch_matches_remove(&channel->watch->matches, item);
		if (channel->watch && subscription->copy != COPY_NUMBER)
			psubscription_remove(subscriber_entry(subscription->subscriber, channel),
			                     subscription);
	}
}
