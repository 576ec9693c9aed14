#include "core/clients/allowance.h"
#include "core/clients/check.h"
#include "core/clients/delivery.h"
#include "core/clients/move.h"
#include "core/clients/psubscription.h"
#include "core/clients/rescope.h"
#include "core/protocol/limits.h"

enum { MOST_OVERTAKINGS = 15, MOST_TURNS_IN_A_ROW = 8192 };

void subscriber_init(struct subscriber *subscriber, struct node *node,
                     const struct subscriber_kind *kind)
{
	*subscriber = (struct subscriber){.kind = kind, .node = node};
	TAILQ_INIT(&subscriber->due);
}

bool subscriber_has_room(const struct subscriber *subscriber, size_t count, GError **error)
{
	if (subscriber_channel_count(subscriber) + count > MAX_CHANNELS_PER_SUBSCRIBER)
		return error_set(error, "one connection may have at most %d subscriptions",
		                 MAX_CHANNELS_PER_SUBSCRIBER);
	if (subscription_has_room(subscriber->node, MEMORY_FOR_NEW_WORK, count, error))
		return true;
	if (subscriber->allowance)
		memory_hide_figures(error);
	return false;
}

struct channel *subscriber_open(struct subscriber *subscriber, enum channel_kind kind,
                                struct span text, GError **error)
{
	return allowance_open(subscriber->allowance, subscriber->node, kind, text, error);
}

void subscriber_close(struct subscriber *subscriber, struct channel *channel)
{
	allowance_close(subscriber->allowance, subscriber->node, channel);
}

void subscriber_reserve(const struct subscriber *subscriber, ptrdiff_t count)
{
	subscriber->node->clients->reserved += (size_t)count;
}

void subscriber_add(struct subscriber *subscriber, struct channel *channel)
{
	if (subscriber_entry(subscriber, channel) ||
	    !allowance_share(subscriber->allowance, channel))
		return;
	if (channel->item && channel->item->has_moved && !subscriber->kind->notice)
		channel_follow_move(channel);
	if (channel->watch)
		psubscription_start(subscriber, channel);
	else
		table_add(&subscriber->channels, channel_hash(channel),
		          subscription_new(subscriber, channel, channel->item, false));
}

bool subscriber_remove_some(struct subscriber *subscriber, struct channel *channel)
{
	void *entry = subscriber_entry(subscriber, channel);

	if (!entry)
		return true;
	if (!channel->watch) {
		table_remove(&subscriber->channels, channel_hash(channel), entry);
		subscription_free(entry);
	} else if (!psubscription_end_some(entry)) {
		return false;
	}
	subscriber_close(subscriber, channel);
	return true;
}

void subscriber_remove(struct subscriber *subscriber, struct channel *channel)
{
	while (!subscriber_remove_some(subscriber, channel))
		continue;
}

void channel_walk_clear(struct channel_walk *walk)
{
	g_clear_pointer(&walk->found, g_ptr_array_unref);
}

bool channel_walk_look(struct channel_walk *walk, const struct subscriber *subscriber,
                       struct channel **channel)
{
	if (!walk->found)
		walk->found = g_ptr_array_new();
	GPtrArray *found = walk->found;

	if (found->len == 0) {
		if (!table_step(&subscriber->channels, &walk->walk, found)) {
			channel_walk_clear(walk);
			return false;
		}
		for (guint i = 0; i < found->len; i++)
			found->pdata[i] = *(struct channel **)found->pdata[i];
	}
	/* subscriber_entry() uses only a channel's address, so the channel may have been freed. */
	while (found->len > 0 && !subscriber_entry(subscriber, found->pdata[found->len - 1]))
		channel_walk_advance(walk);
	*channel = found->len > 0 ? found->pdata[found->len - 1] : NULL;
	return true;
}

void channel_walk_advance(struct channel_walk *walk)
{
	g_ptr_array_remove_index(walk->found, walk->found->len - 1);
}

/* Returns false at the end. */
static bool clear_some(struct subscriber *subscriber, struct channel_walk *walk)
{
	struct channel *channel;

	if (!channel_walk_look(walk, subscriber, &channel))
		return false;
	if (channel && subscriber_remove_some(subscriber, channel))
		channel_walk_advance(walk);
	return true;
}

void subscriber_clear(struct subscriber *subscriber)
{
	for (struct channel_walk walk = {0}; clear_some(subscriber, &walk);)
		continue;
	subscriber->is_paused = subscriber->is_suspended = false;
}

static void cancel_rescope(struct subscriber *subscriber)
{
	if (!subscriber->rescope)
		return;
	job_cancel(&subscriber->node->work, &subscriber->rescope->job);
	channel_walk_clear(&subscriber->rescope->walk);
	g_clear_pointer(&subscriber->rescope, g_free);
}

void subscriber_widen(struct subscriber *subscriber)
{
	struct channel *channel;

	for (struct channel_walk walk = {0}; channel_walk_look(&walk, subscriber, &channel);) {
		if (channel && channel->watch)
			psubscription_widen(subscriber_entry(subscriber, channel));
		if (channel)
			channel_walk_advance(&walk);
	}
}

void subscriber_set_allowance(struct subscriber *subscriber, struct allowance *allowance)
{
	if (allowance == subscriber->allowance)
		return;
	g_assert(!allowance || subscriber_channel_count(subscriber) == 0);
	cancel_rescope(subscriber);
	allowance_unref(subscriber->allowance);
	subscriber->allowance = allowance_ref(allowance);
	subscriber_widen(subscriber);
}

struct retirement {
	struct job job;
	struct subscriber *subscriber;
	struct channel_walk walk;
	void (*release)(struct subscriber *subscriber);
};

static bool retire_some(struct job *job)
{
	struct retirement *retirement = OWNER_OF(job, struct retirement, job);
	struct subscriber *subscriber = retirement->subscriber;

	while (clear_some(subscriber, &retirement->walk))
		if (!work_remains(&subscriber->node->work))
			return false;
	subscriber_set_allowance(subscriber, NULL);
	retirement->release(subscriber);
	g_free(retirement);
	return true;
}

void subscriber_retire(struct subscriber *subscriber, void (*release)(struct subscriber *))
{
	if (subscriber_channel_count(subscriber) == 0) {
		subscriber_set_allowance(subscriber, NULL);
		release(subscriber);
		return;
	}
	struct retirement *retirement = g_new(struct retirement, 1);

	*retirement = (struct retirement){.subscriber = subscriber, .release = release};
	cancel_rescope(subscriber);
	subscriber->is_retired = true;
	subscriber_suspend(subscriber, true);
	job_start(&subscriber->node->work, &retirement->job, retire_some);
}

void subscriber_suspend(struct subscriber *subscriber, bool is_suspended)
{
	subscriber->is_suspended = is_suspended;
	subscriber->is_paused |= is_suspended;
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

bool subscriber_catch_up(struct subscriber *subscriber, nanos patience)
{
	subscriber->is_paused = subscriber->is_suspended;
	for (int turns = 0; !subscriber->is_paused && !TAILQ_EMPTY(&subscriber->due); turns++) {
		if (turns == MOST_TURNS_IN_A_ROW) {
			subscriber_pause(subscriber);
			return false;
		}
		struct subscription *due = next_due(subscriber), *next = TAILQ_NEXT(due, entry);

		if (next)
			subscription_prefetch(next);
		subscription_take_turn(due, patience);
	}
	return true;
}

void subscriber_resume(struct subscriber *subscriber)
{
	while (!subscriber_catch_up(subscriber, NEVER))
		continue;
}
