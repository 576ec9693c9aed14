#include "core/clients/withdrawal.h"

#include "core/clients/delivery.h"
#include "core/clients/psubscription.h"

static void withdraw(struct subscription *subscription)
{
	work_charge(&subscription->item->node->work, WORK_STEP);
	subscription_withdraw(subscription);
}

/* Returns false at the end. */
static bool withdraw_some_matches(const struct psubscription *psubscription,
                                  struct table_walk *walk)
{
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	if (!table_step(&psubscription->subscriptions, walk, some))
		return false;
	for (guint i = 0; i < some->len; i++)
		withdraw(some->pdata[i]);
	return true;
}

bool withdrawal_step(struct withdrawal *withdrawal, struct subscriber *subscriber)
{
	struct channel *channel;

	if (!channel_walk_look(&withdrawal->channels, subscriber, &channel))
		return false;
	if (!channel)
		return true;
	void *entry = subscriber_entry(subscriber, channel);

	if (!channel->watch)
		withdraw(entry);
	else if (withdraw_some_matches(entry, &withdrawal->matches))
		return true;
	withdrawal->matches = (struct table_walk){0};
	channel_walk_advance(&withdrawal->channels);
	return true;
}

void withdrawal_clear(struct withdrawal *withdrawal)
{
	channel_walk_clear(&withdrawal->channels);
}

void subscriber_withdraw(struct subscriber *subscriber)
{
	for (struct withdrawal withdrawal = {0}; withdrawal_step(&withdrawal, subscriber);)
		continue;
}
