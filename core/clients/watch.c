#include "core/clients/watch.h"

#include "common/span_table.h"
#include "core/clients/allowance.h"
#include "core/protocol/limits.h"
#include "core/state/memory.h"
#include "core/value/pattern.h"

#define REFUSAL_TIME (5 * SECOND)

/* Each new scope starts a watch's search again, so past this many it keeps every match. */
enum { MOST_SCOPES = 16 };

enum { LEAST_WORTH_SWEEPING = 1024 };

struct watch *watch_new(struct node *node, struct span pattern, GError **error)
{
	if (node->clients->channels[CHANNEL_PATTERN].count >= MAX_PATTERNS) {
		error_set(error, "this node has reached its limit of %d patterns", MAX_PATTERNS);
		return NULL;
	}
	struct pattern *valid = pattern_new(pattern, error);

	work_charge(&node->work, PATTERN_WORK);
	if (!valid)
		return NULL;
	pattern_free(valid);

	struct watch *watch = g_new(struct watch, 1);

	*watch = (struct watch){.psubscriptions = g_ptr_array_new()};
	return watch;
}

void watch_free(struct watch *watch)
{
	g_ptr_array_unref(watch->psubscriptions);
	g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	g_clear_error(&watch->refusal);
	g_free(watch);
}

bool watch_has_match(const struct watch *watch, const struct item *item)
{
	return item && table_find(&watch->matches, span_hash(item->name), table_is_same, item);
}

static void add_match(struct watch *watch, struct item *item)
{
	table_add(&watch->matches, span_hash(item->name), item);
	item->matches++;
}

static void unmatch(struct table *matches, struct item *item)
{
	table_remove(matches, span_hash(item->name), item);
	item->matches--;
	item_tidy_later(item);
}

static bool is_of_item(const void *subscription, const void *item)
{
	return ((const struct subscription *)subscription)->item == item;
}

struct subscription *psubscription_find(const struct psubscription *psubscription,
                                        const struct item *item)
{
	return table_find(&psubscription->subscriptions, span_hash(item->name), is_of_item, item);
}

static void evict(struct subscriber *subscriber, const struct channel *channel, const GError *cause)
{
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
	evict(psubscription->subscriber, psubscription->channel, error);
	return false;
}

static void subscribe(struct psubscription *psubscription, struct item *item, bool is_new)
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

static void unsubscribe(struct psubscription *psubscription, struct subscription *subscription)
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
			subscribe(psubscription, items->pdata[i], false);
		reserve(psubscription,
		        psubscription->reserved - MIN(items->len, psubscription->reserved));
		if (!work_remains(&psubscription->subscriber->node->work))
			return false;
	}
	reserve(psubscription, 0);
	return true;
}

static void search_again(struct watch *watch, struct node *node)
{
	struct membership *membership;

	TAILQ_FOREACH(membership, &node->memberships, entry) {
		if (!membership->kind->start_watch)
			continue;
		membership->kind->stop_watch(membership, watch);
		membership->kind->start_watch(membership, watch);
	}
}

static struct scope *scope_of(const struct subscriber *subscriber)
{
	return subscriber->allowance ? subscriber->allowance->scope : NULL;
}

/* Returns whether the watch may have passed over matches that the scope allows. */
static bool add_scope(struct watch *watch, struct scope *scope)
{
	if (!watch->scopes)
		return false;
	for (guint i = 0; i < watch->scopes->len; i++)
		if (scope_equals(watch->scopes->pdata[i], scope))
			return false;
	if (watch->scopes->len == MOST_SCOPES ||
	    scope_contains(scope, channel_name(watch->channel)))
		g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	else
		g_ptr_array_add(watch->scopes, scope_ref(scope));
	return true;
}

/* Without this, one narrow token could have a repository keep a copy of every item. */
static void start_scopes(struct watch *watch, struct scope *scope)
{
	g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	if (scope)
		watch->scopes = g_ptr_array_new_with_free_func((GDestroyNotify)scope_unref);
	add_scope(watch, scope);
}

static bool is_in_any_scope(const struct watch *watch, struct node *node, struct span name)
{
	for (guint i = 0; watch->scopes && i < watch->scopes->len; i++) {
		work_charge(&node->work, scope_work(watch->scopes->pdata[i]));
		if (scope_allows(watch->scopes->pdata[i], name))
			return true;
	}
	return !watch->scopes;
}

/* Gives it the matches that the watch has, and has the watch find any that only it may read. */
static void join(struct psubscription *psubscription)
{
	struct watch *watch = psubscription->channel->watch;
	struct node *node = psubscription->subscriber->node;

	if (add_scope(watch, scope_of(psubscription->subscriber)))
		search_again(watch, node);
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
	start_scopes(watch, scope_of(subscriber));
	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->kind->start_watch)
			membership->kind->start_watch(membership, watch);
}

void psubscription_review(struct psubscription *psubscription)
{
	const struct scope *scope = scope_of(psubscription->subscriber);
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(&psubscription->subscriptions, &walk, some);)
		for (guint i = 0; i < some->len; i++) {
			struct subscription *subscription = some->pdata[i];

			if (scope_allows(scope, subscription->item->name))
				continue;
			subscription_withdraw(subscription);
			unsubscribe(psubscription, subscription);
		}
	if (!psubscription->is_leaving)
		join(psubscription);
}

enum matching psubscription_matching(const struct psubscription *psubscription)
{
	const struct router *router = psubscription->subscriber->node->router;
	const struct channel *channel = psubscription->channel;
	g_autoptr(GPtrArray) owners = g_ptr_array_new();
	bool is_whole = router->knows_owners(router);

	if (job_is_waiting(&psubscription->joining))
		return MATCHING_UNDER_WAY;
	router->owners_of_pattern(router, channel_name(channel), owners);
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
			unsubscribe(psubscription, some->pdata[i]);
	} else if (table_step(&psubscription->last_matches, &psubscription->last_walk, some)) {
		for (guint i = 0; i < some->len; i++)
			unmatch(&psubscription->last_matches, some->pdata[i]);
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

static bool is_read_through(const struct item *item, const struct channel *channel)
{
	for (uint32_t index = 0; index < item->audience.count; index++) {
		work_charge(&item->node->work, WORK_LOOK);
		if (item->audience.subscriptions[index]->channel == channel)
			return true;
	}
	return false;
}

static bool sweep_some(struct job *job)
{
	struct watch *watch = OWNER_OF(job, struct watch, sweeping);
	struct node *node =
		((struct psubscription *)watch->psubscriptions->pdata[0])->subscriber->node;
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	while (table_step(&watch->matches, &watch->sweep_walk, some)) {
		for (guint i = 0; i < some->len; i++)
			if (!is_read_through(some->pdata[i], watch->channel))
				unmatch(&watch->matches, some->pdata[i]);
		work_charge(&node->work, some->len * WORK_STEP);
		if (!work_remains(&node->work))
			return false;
	}
	search_again(watch, node);
	return true;
}

/*
 * A match learns of its item's deletion only through a subscription. So once half of the matches
 * are new, the watch drops those that nobody reads, and finds again the ones that still exist.
 */
static void note_later_match(struct watch *watch, struct node *node)
{
	if (!watch->has_unread_matches ||
	    ++watch->later_matches < MAX(watch->matches.count / 2, LEAST_WORTH_SWEEPING))
		return;
	watch->later_matches = 0;
	watch->sweep_walk = (struct table_walk){0};
	job_defer(&node->work, &watch->sweeping, sweep_some);
}

bool watch_admits_match(struct watch *watch, struct node *node, struct span name, bool is_first)
{
	g_autoptr(GError) error = NULL;

	if (watch->refusal || watch->psubscriptions->len == 0 ||
	    !is_in_any_scope(watch, node, name))
		return false;
	if (!is_first)
		note_later_match(watch, node);
	if (!subscription_has_room(node, is_first ? MEMORY_FOR_NEW_WORK : MEMORY_FOR_OLD_WORK,
	                           watch->psubscriptions->len, &error))
		watch_give_up(watch, node, error);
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
	add_match(watch, item);
	for (guint i = 0; i < psubscriptions->len; i++)
		subscribe(psubscriptions->pdata[i], item, !is_first);
}

void watch_give_up(struct watch *watch, struct node *node, const GError *cause)
{
	watch->refusal = g_error_new(cause->domain, cause->code, "cannot follow all of %s: %s",
	                             quote_span(watch->channel->text).text, cause->message);
	watch->refused_until = node->now + REFUSAL_TIME;
	watch->channel->references++;
	g_queue_push_tail(&node->clients->given_up, watch->channel);
	node_log(node, "%s", watch->refusal->message);
	for (guint i = 0; i < watch->psubscriptions->len; i++)
		evict(((struct psubscription *)watch->psubscriptions->pdata[i])->subscriber,
		      watch->channel, watch->refusal);
}

void watch_resume(struct watch *watch, struct node *node)
{
	g_clear_error(&watch->refusal);
	/* Any subscriber that has stayed needs the matches that were passed over. */
	if (watch->psubscriptions->len > 0)
		search_again(watch, node);
}

void watch_move(struct subscription *subscription, struct item *successor)
{
	struct watch *watch = subscription->channel->watch;
	struct psubscription *psubscription =
		subscriber_entry(subscription->subscriber, subscription->channel);
	struct item *item = subscription->item;

	item->membership->has_stray_matches = true;
	if (watch_has_match(watch, item)) {
		unmatch(&watch->matches, item);
		if (!watch_has_match(watch, successor))
			add_match(watch, successor);
	}
	if (psubscription_find(psubscription, successor)) {
		unsubscribe(psubscription, subscription);
		return;
	}
	item->matches--;
	successor->matches++;
	subscription_move(subscription, successor);
	item_tidy_later(successor);
}

void watches_each(struct membership *membership,
                  void (*visit)(struct membership *membership, struct watch *watch))
{
	const struct table *patterns = &membership->node->clients->channels[CHANNEL_PATTERN];
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(patterns, &walk, some);)
		for (guint i = 0; i < some->len; i++) {
			struct watch *watch = ((struct channel *)some->pdata[i])->watch;

			if (watch->psubscriptions->len > 0)
				visit(membership, watch);
		}
}

void watches_renew(struct membership *membership)
{
	membership->has_stray_matches = false;
	if (!membership->kind->start_watch)
		return;
	watches_each(membership, membership->kind->stop_watch);
	watches_each(membership, membership->kind->start_watch);
}

/* One that still holds a number is owed NaN, and has the item tidied again when it gets that. */
void watches_tidy(struct item *item)
{
	if (item->matches == 0 || !item->membership->kind->is_deleted(item))
		return;
	for (uint32_t index = item->audience.count; index-- > 0;) {
		struct subscription *subscription = item->audience.subscriptions[index];
		struct channel *channel = subscription->channel;

		work_charge(&item->node->work, WORK_LOOK);
		if (channel->watch && watch_has_match(channel->watch, item))
			unmatch(&channel->watch->matches, item);
		if (channel->watch && subscription->copy != COPY_NUMBER)
			unsubscribe(subscriber_entry(subscription->subscriber, channel),
			            subscription);
	}
}
