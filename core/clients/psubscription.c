#include "core/clients/psubscription.h"

#include "common/span_table.h"
#include "core/clients/allowance.h"
#include "core/clients/delivery.h"

static bool is_of_item(const void *subscription, const void *item)
{
	return ((const struct subscription *)subscription)->item == item;
}

struct subscription *psubscription_find(const struct psubscription *psubscription,
                                        const struct item *item)
{
	return table_find(&psubscription->subscriptions, span_hash(item->name), is_of_item, item);
}

void psubscription_evict(const struct psubscription *psubscription, const GError *cause)
{
	struct subscriber *subscriber = psubscription->subscriber;
	const struct channel *channel = psubscription->channel;
	g_autoptr(GError) error = g_error_copy(cause);

	if (subscriber->allowance)
		memory_hide_figures(&error);
	if (cause->domain == SCOPE_ERROR)
		g_prefix_error(&error, "cannot follow all of %s: ", quote_span(channel->text).text);
	if (subscriber->kind->evict && !subscriber->is_retired)
		subscriber->kind->evict(subscriber, channel, error);
}

/* A match that the token does not name is passed over, and counts for nothing. */
static bool take_match(struct psubscription *psubscription, const struct item *item)
{
	struct allowance *allowance = psubscription->subscriber->allowance;
	g_autoptr(GError) error = NULL;

	work_charge(&item->node->work, scope_work(allowance->scope));
	if (psubscription->is_over_limit || !scope_allows(allowance->scope, item->name))
		return false;
	if (allowance_has_room(allowance, NULL, &one_subscription, &error)) {
		allowance_charge(allowance, NULL, &one_subscription);
		return true;
	}
	psubscription->is_over_limit = true;
	psubscription_evict(psubscription, error);
	return false;
}

void psubscription_add(struct psubscription *psubscription, struct item *item, bool is_new)
{
	const struct subscriber *subscriber = psubscription->subscriber;

	if (psubscription_find(psubscription, item))
		return;
	if ((subscriber->kind->admits &&
	     !subscriber->kind->admits(subscriber, psubscription->channel, item->name)) ||
	    (subscriber->allowance && !take_match(psubscription, item))) {
		psubscription->channel->watch->has_unread_matches = true;
		return;
	}
	table_add(
		&psubscription->subscriptions, span_hash(item->name),
		subscription_new(psubscription->subscriber, psubscription->channel, item, is_new));
	item->matches++;
	if (item->membership->kind->is_deleted(item))
		item_tidy_later(item);
}

void psubscription_remove(struct psubscription *psubscription, struct subscription *subscription)
{
	table_remove(&psubscription->subscriptions, span_hash(subscription->item->name),
	             subscription);
	if (psubscription->subscriber->allowance)
		allowance_refund(psubscription->subscriber->allowance, NULL, &one_subscription);
	subscription->item->matches--;
	subscription_free(subscription);
}

static void reserve(struct psubscription *psubscription, size_t count)
{
	psubscription->subscriber->node->clients->reserved += count - psubscription->reserved;
	psubscription->reserved = count;
}

static bool join_some(struct job *job)
{
	struct psubscription *psubscription = OWNER_OF(job, struct psubscription, joining);
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	while (table_step(&psubscription->channel->watch->matches, &psubscription->walk, items)) {
		for (guint i = 0; i < items->len; i++)
			psubscription_add(psubscription, items->pdata[i], false);
		reserve(psubscription,
		        psubscription->reserved - MIN(items->len, psubscription->reserved));
		if (!work_remains(&psubscription->subscriber->node->work))
			return false;
	}
	reserve(psubscription, 0);
	return true;
}

static struct scope *scope_of(const struct subscriber *subscriber)
{
	return subscriber->allowance ? subscriber->allowance->scope : NULL;
}

/* Subscribes to the watch's matches, and has it find any that only this client may read. */
static void join(struct psubscription *psubscription)
{
	struct watch *watch = psubscription->channel->watch;
	struct node *node = psubscription->subscriber->node;

	if (watch_add_scope(watch, scope_of(psubscription->subscriber)))
		watch_search_again(watch);
	psubscription->walk = (struct table_walk){0};
	job_start(&node->work, &psubscription->joining, join_some);
}

void psubscription_start(struct subscriber *subscriber, struct channel *channel)
{
	struct psubscription *psubscription = g_new(struct psubscription, 1);
	struct watch *watch = channel->watch;
	struct node *node = subscriber->node;
	struct membership *membership;

	*psubscription =
		(struct psubscription){channel, subscriber, .place = watch->psubscriptions->len};
	table_add(&subscriber->channels, channel_hash(channel), psubscription);
	g_ptr_array_add(watch->psubscriptions, psubscription);
	node->stats.load.subscriptions++;
	reserve(psubscription, subscriber->allowance ? 0 : watch->matches.count);
	if (watch->psubscriptions->len > 1) {
		join(psubscription);
		return;
	}
	watch_start_scopes(watch, scope_of(subscriber));
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->start_watch)
			membership->kind->start_watch(membership, watch);
}

bool psubscription_narrow_some(struct psubscription *psubscription, struct table_walk *walk)
{
	const struct scope *scope = scope_of(psubscription->subscriber);
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	if (!table_step(&psubscription->subscriptions, walk, some))
		return true;
	work_charge(&psubscription->subscriber->node->work, some->len * scope_work(scope));
	for (guint i = 0; i < some->len; i++) {
		struct subscription *subscription = some->pdata[i];

		if (scope_allows(scope, subscription->item->name))
			continue;
		subscription_withdraw(subscription);
		psubscription_remove(psubscription, subscription);
	}
	return false;
}

void psubscription_widen(struct psubscription *psubscription)
{
	if (!psubscription->is_leaving)
		join(psubscription);
}

/* A source that can have none of a token's items is no concern of its holder. */
static GPtrArray *owners_of_matches(const struct psubscription *psubscription)
{
	struct node *node = psubscription->subscriber->node;
	g_autoptr(GArray) prefixes = g_array_new(FALSE, FALSE, sizeof(struct span));
	GPtrArray *owners = g_ptr_array_new();

	scope_list_prefixes(scope_of(psubscription->subscriber),
	                    channel_name(psubscription->channel), prefixes);
	for (guint i = 0; i < prefixes->len; i++)
		node->router->owners_of_pattern(node->router,
		                                g_array_index(prefixes, struct span, i), owners);
	work_charge(&node->work, owners->len * WORK_LOOK);
	return owners;
}

enum matching psubscription_matching(const struct psubscription *psubscription)
{
	const struct router *router = psubscription->subscriber->node->router;
	const struct channel *channel = psubscription->channel;
	g_autoptr(GPtrArray) owners = owners_of_matches(psubscription);
	bool is_whole = router->knows_owners(router);

	if (job_is_waiting(&psubscription->joining))
		return MATCHING_UNDER_WAY;
	for (guint i = 0; i < owners->len; i++) {
		const struct membership *owner = owners->pdata[i];

		if (!owner->kind->has_all_matches)
			continue;
		if (owner->is_ready && !owner->kind->has_all_matches(owner, channel->watch))
			return MATCHING_UNDER_WAY;
		is_whole &= owner->is_ready;
	}
	return is_whole ? MATCHING_WHOLE : MATCHING_PARTIAL;
}

static void begin_leaving(struct psubscription *psubscription)
{
	struct watch *watch = psubscription->channel->watch;
	struct node *node = psubscription->subscriber->node;
	struct membership *membership;

	psubscription->is_leaving = true;
	psubscription->walk = (struct table_walk){0};
	job_cancel(&node->work, &psubscription->joining);
	reserve(psubscription, 0);
	((struct psubscription *)watch->psubscriptions->pdata[watch->psubscriptions->len - 1])
		->place = psubscription->place;
	g_ptr_array_remove_index_fast(watch->psubscriptions, psubscription->place);
	if (watch->psubscriptions->len > 0)
		return;
	job_cancel(&node->work, &watch->sweeping);
	psubscription->last_matches = watch->matches;
	watch->matches = (struct table){0};
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->stop_watch)
			membership->kind->stop_watch(membership, watch);
}

bool psubscription_end_some(struct psubscription *psubscription)
{
	struct node *node = psubscription->subscriber->node;
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	if (!psubscription->is_leaving)
		begin_leaving(psubscription);
	if (table_step(&psubscription->subscriptions, &psubscription->walk, some)) {
		for (guint i = 0; i < some->len; i++)
			psubscription_remove(psubscription, some->pdata[i]);
	} else if (table_step(&psubscription->last_matches, &psubscription->last_walk, some)) {
		for (guint i = 0; i < some->len; i++)
			watch_matches_remove(&psubscription->last_matches, some->pdata[i]);
		work_charge(&node->work, some->len * WORK_STEP);
	} else {
		table_remove(&psubscription->subscriber->channels,
		             channel_hash(psubscription->channel), psubscription);
		node->stats.load.subscriptions--;
		g_free(psubscription);
		return true;
	}
	return false;
}
