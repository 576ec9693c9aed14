#include "core/clients/watch.h"

#include "core/clients/subscription.h"
#include "core/protocol/limits.h"
#include "core/value/pattern.h"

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
	for (guint i = 0; i < watch->matches->len; i++)
		subscription_start(subscriber, watch->channel, watch->matches->pdata[i]);
	g_ptr_array_add(watch->subscribers, subscriber);
	if (watch->subscribers->len == 1)
		subscriber->node->kind->start_watch(subscriber->node, watch);
}

void watch_remove(struct watch *watch, struct subscriber *subscriber)
{
	for (guint i = 0; i < watch->matches->len; i++)
		subscription_end(
			subscription_find(subscriber, watch->channel, watch->matches->pdata[i]));
	g_ptr_array_remove_fast(watch->subscribers, subscriber);
	if (watch->subscribers->len > 0)
		return;
	g_ptr_array_set_size(watch->matches, 0);
	subscriber->node->kind->stop_watch(subscriber->node, watch);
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
