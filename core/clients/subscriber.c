#include "core/clients/subscription.h"
#include "core/clients/watch.h"
#include "core/protocol/limits.h"

enum { MOST_OVERTAKINGS = 15 };

void subscriber_init(struct subscriber *subscriber, struct node *node,
                     const struct subscriber_kind *kind)
{
	*subscriber = (struct subscriber){.kind = kind, .node = node};
	TAILQ_INIT(&subscriber->due);
}

bool subscriber_has_room(const struct subscriber *subscriber, size_t count, GError **error)
{
	if (subscriber->channel_count + count > MAX_CHANNELS_PER_SUBSCRIBER)
		return error_set(error, "one connection may have at most %d subscriptions",
		                 MAX_CHANNELS_PER_SUBSCRIBER);
	return subscription_has_room(subscriber->node, count, error);
}

/* Each channel has one entry of its own in the table. A pattern's matches lie beside it. */
static struct subscription *entry_of(const struct subscriber *subscriber, struct channel *channel)
{
	return subscriber->channel_count ? subscription_find(subscriber, channel, channel->item)
	                                 : NULL;
}

void subscriber_add(struct subscriber *subscriber, struct channel *channel)
{
	if (entry_of(subscriber, channel))
		return;
	if (subscriber->channel_count++ == 0)
		subscriber->subscriptions = subscription_table_new();
	channel->references++;
	subscription_start(subscriber, channel, channel->item);
	if (channel->watch)
		watch_add(channel->watch, subscriber);
}

void subscriber_remove(struct subscriber *subscriber, struct channel *channel)
{
	struct subscription *entry = entry_of(subscriber, channel);

	if (!entry)
		return;
	subscription_end(entry);
	if (channel->watch)
		watch_remove(channel->watch, subscriber);
	channel_release(subscriber->node, channel);
	if (--subscriber->channel_count == 0)
		g_clear_pointer(&subscriber->subscriptions, g_hash_table_unref);
}

GPtrArray *subscriber_channels(const struct subscriber *subscriber, enum channel_kind kind)
{
	GPtrArray *channels = g_ptr_array_new();
	GHashTableIter entries;
	gpointer key;

	if (!subscriber->subscriptions)
		return channels;
	g_hash_table_iter_init(&entries, subscriber->subscriptions);
	while (g_hash_table_iter_next(&entries, &key, NULL)) {
		const struct subscription *entry = key;
		bool is_match = entry->item != entry->channel->item;

		if (!is_match && channel_kind(entry->channel) == kind)
			g_ptr_array_add(channels, entry->channel);
	}
	return channels;
}

static void remove_all(struct subscriber *subscriber, enum channel_kind kind)
{
	g_autoptr(GPtrArray) channels = subscriber_channels(subscriber, kind);

	for (guint i = 0; i < channels->len; i++)
		subscriber_remove(subscriber, channels->pdata[i]);
}

void subscriber_clear(struct subscriber *subscriber)
{
	remove_all(subscriber, CHANNEL_ITEM);
	remove_all(subscriber, CHANNEL_PATTERN);
	subscriber->is_paused = false;
}

void subscriber_pause(struct subscriber *subscriber)
{
	subscriber->is_paused = true;
}

/* Background subscriptions get every other turn, or one in 16 while the others are far behind. */
static struct subscription *next_due(struct subscriber *subscriber)
{
	struct subscription *first = TAILQ_FIRST(&subscriber->due);
	bool is_far_behind = subscription_wait(first) > subscriber->node->stale_after / 4;

	if (!subscriber->background ||
	    subscriber->overtakings++ < (is_far_behind ? MOST_OVERTAKINGS : 1))
		return first;
	subscriber->overtakings = 0;
	return subscriber->background;
}

void subscriber_catch_up(struct subscriber *subscriber, nanos patience)
{
	subscriber->is_paused = false;
	while (!subscriber->is_paused && !TAILQ_EMPTY(&subscriber->due))
		subscription_take_turn(next_due(subscriber), patience);
}

void subscriber_resume(struct subscriber *subscriber)
{
	subscriber_catch_up(subscriber, NEVER);
}
