#include "core/clients/move.h"

#include "core/clients/watch.h"

static bool is_client(const struct subscription *subscription)
{
	return !subscription->subscriber->kind->notice;
}

bool item_has_clients(const struct item *item)
{
	for (uint32_t slot = 0; slot < item->audience.count; slot++)
		if (is_client(item->audience.subscriptions[slot]))
			return true;
	return item->channels > 0;
}

static void move_channel(struct channel *channel, struct item *successor)
{
	channel->item->channels--;
	channel->item = successor;
	successor->channels++;
}

/* A channel is seldom open with no subscription, so the search is rare. */
static void move_idle_channels(struct item *item, struct item *successor)
{
	const struct table *channels = &item->node->clients->channels[CHANNEL_ITEM];
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; item->channels > 0 && table_step(channels, &walk, some);)
		for (guint i = 0; i < some->len; i++)
			if (((struct channel *)some->pdata[i])->item == item)
				move_channel(some->pdata[i], successor);
}

void item_move_clients(struct item *item, struct item *successor)
{
	for (uint32_t slot = item->audience.count; slot-- > 0;) {
		struct subscription *subscription = item->audience.subscriptions[slot];

		if (!is_client(subscription))
			continue;
		if (subscription->channel->watch) {
			watch_move(subscription, successor);
			continue;
		}
		if (subscription->channel->item == item)
			move_channel(subscription->channel, successor);
		subscription_move(subscription, successor);
	}
	move_idle_channels(item, successor);
	item_tidy_later(item);
}
