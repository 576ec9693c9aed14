#include "core/clients/watch.h"

#include "core/clients/subscription.h"
#include "core/protocol/limits.h"
#include "core/value/pattern.h"

/* A sweep visits every match, so a wide pattern gathers deletions for longer before each. */
#define SWEEP_DELAY (10 * MILLISECOND)
#define SWEEP_DELAY_PER_MATCH MICROSECOND

struct watch *watch_new(const struct node *node, struct span pattern, GError **error)
{
	if (g_hash_table_size(node->clients->channels[CHANNEL_PATTERN]) >= MAX_PATTERNS) {
		error_set(error, "this node has reached its limit of %d patterns", MAX_PATTERNS);
		return NULL;
	}
	struct pattern *valid = pattern_new(pattern, error);

	if (!valid)
		return NULL;
	pattern_free(valid);

	struct watch *watch = g_new(struct watch, 1);

	*watch = (struct watch){.subscribers = g_ptr_array_new(), .matches = g_ptr_array_new()};
	return watch;
}

void watch_free(struct watch *watch)
{
	g_ptr_array_unref(watch->subscribers);
	g_ptr_array_unref(watch->matches);
	g_free(watch);
}

void watch_add(struct watch *watch, struct subscriber *subscriber)
{
	struct membership *membership;

	for (guint i = 0; i < watch->matches->len; i++)
		subscription_start(subscriber, watch->channel, watch->matches->pdata[i]);
	g_ptr_array_add(watch->subscribers, subscriber);
	if (watch->subscribers->len == 1)
		TAILQ_FOREACH(membership, &subscriber->node->memberships, entry)
			membership->kind->start_watch(membership, watch);
}

void watch_remove(struct watch *watch, struct subscriber *subscriber)
{
	struct membership *membership;

	for (guint i = 0; i < watch->matches->len; i++)
		subscription_end(
			subscription_find(subscriber, watch->channel, watch->matches->pdata[i]));
	g_ptr_array_remove_fast(watch->subscribers, subscriber);
	if (watch->subscribers->len > 0)
		return;
	g_ptr_array_set_size(watch->matches, 0);
	TAILQ_FOREACH(membership, &subscriber->node->memberships, entry)
		membership->kind->stop_watch(membership, watch);
}

bool watch_match(struct watch *watch, struct item *item)
{
	const GPtrArray *subscribers = watch->subscribers;

	if (subscribers->len == 0 || subscription_find(subscribers->pdata[0], watch->channel, item))
		return true;
	if (!subscription_has_room(item->node, subscribers->len, NULL))
		return false;
	g_ptr_array_add(watch->matches, item);
	for (guint i = 0; i < subscribers->len; i++)
		subscription_start(subscribers->pdata[i], watch->channel, item);
	return true;
}

static void plan_sweep(const struct node *node, struct watch *watch, nanos delay)
{
	nanos time = node->now + delay + watch->matches->len * SWEEP_DELAY_PER_MATCH;

	watch->needs_sweep = true;
	node->clients->sweep_deadline = MIN(node->clients->sweep_deadline, time);
}

void watch_sweep_later(const struct item *item)
{
	for (uint32_t i = 0; i < item->audience.count; i++) {
		struct watch *watch = item->audience.subscriptions[i]->channel->watch;

		if (watch)
			plan_sweep(item->node, watch, SWEEP_DELAY);
	}
}

/* Fails while a client that is behind still holds a number, and so is owed NaN. */
static bool unmatch(const struct watch *watch, struct item *item)
{
	const GPtrArray *subscribers = watch->subscribers;

	for (guint i = 0; i < subscribers->len; i++)
		if (subscription_find(subscribers->pdata[i], watch->channel, item)->holds ==
		    HOLDS_NUMBER)
			return false;
	for (guint i = 0; i < subscribers->len; i++)
		subscription_end(subscription_find(subscribers->pdata[i], watch->channel, item));
	return true;
}

static void sweep(gpointer channel, gpointer same, gpointer context)
{
	struct watch *watch = ((struct channel *)channel)->watch;
	const struct node *node = context;
	bool is_unfinished = false;
	guint kept = 0;

	(void)same;
	if (!watch->needs_sweep)
		return;
	for (guint i = 0; i < watch->matches->len; i++) {
		struct item *item = watch->matches->pdata[i];
		bool is_deleted = item->membership->kind->is_deleted(item);

		if (is_deleted && unmatch(watch, item))
			continue;
		is_unfinished |= is_deleted;
		watch->matches->pdata[kept++] = item;
	}
	g_ptr_array_set_size(watch->matches, (gint)kept);
	watch->needs_sweep = false;
	if (is_unfinished)
		plan_sweep(node, watch, node->stale_after);
}

void watch_sweep_all(struct node *node)
{
	node->clients->sweep_deadline = NEVER;
	g_hash_table_foreach(node->clients->channels[CHANNEL_PATTERN], sweep, node);
}
