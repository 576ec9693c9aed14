#include "core/clients/move.h"

#include "core/clients/match.h"

static bool is_client(const struct subscription *subscription)
{
	return !subscription->subscriber->kind->notice;
}

bool item_has_clients(const struct item *item)
{
	for (uint32_t index = 0; index < item->audience.count; index++)
		if (is_client(item->audience.subscriptions[index]))
			return true;
	return item->channels > 0;
}

static void move_channel(struct channel *channel, struct item *successor)
{
	channel->item->channels--;
	channel->item = successor;
	successor->channels++;
}

void channel_follow_move(struct channel *channel)
{
	struct item *item = channel->item;
	struct membership *home = node_route(item->node, item->name, NULL);
	struct item *successor = home ? item_obtain(home, item->name, NULL) : NULL;

	if (successor)
		move_channel(channel, successor);
	item_tidy_later(item);
}

void item_move_clients(struct item *item, struct item *successor)
{
	for (uint32_t index = item->audience.count; index-- > 0;) {
		struct subscription *subscription = item->audience.subscriptions[index];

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
	item->has_moved = true;
	item_tidy_later(item);
}
