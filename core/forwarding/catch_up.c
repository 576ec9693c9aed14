#include "core/forwarding/catch_up.h"

#include "core/forwarding/overload.h"
#include "core/forwarding/sender.h"

/* Fewer updates than this take even a thin link no more than a moment. */
enum { MANY_FEEDS = 128 };

/* A wait for a broken link makes news late, but is no sign of an overload. */
static void restart_waits(struct dependent *dependent)
{
	g_autoptr(GPtrArray) feeds = g_ptr_array_new();
	nanos now = dependent->link->node->now;

	for (size_t i = 0; i < dependent->queue.count; i++)
		g_ptr_array_add(feeds, feed_in(&dependent->queue, i));
	for (guint i = 0; i < feeds->len; i++) {
		struct feed *feed = feeds->pdata[i];

		feed->wait.lag += now - feed->wait.since;
		feed->wait.since = now;
		sender_rerank(feed);
	}
}

/* Which value the dependent holds is not known, so it is owed the latest. */
static void owe_again(struct feed *feed, nanos lag)
{
	struct node *node = feed->item->node;
	const struct policy *policy = feed_policy(feed);

	sender_cancel(feed);
	feed->told.is_lost = true;
	feed->told.is_doubted = false;
	sender_queue(feed, node->now, node->sender->next_ticket++, lag);
	if (policy->news_lost)
		policy->news_lost(feed->item);
}

/*
 * No heartbeat vouches for any feed until each late one has been sent or doubted, which on a thin
 * link takes long. If most are late, it is quicker to doubt all at a stroke and vouch for the rest.
 */
static bool is_better_to_doubt_all(const struct dependent *dependent)
{
	if (dependent->queue.count < MAX(MANY_FEEDS, dependent->feed_count / 2))
		return false;
	for (guint slot = 0; slot < dependent->slots->len; slot++)
		if (dependent->slots->pdata[slot] &&
		    !overload_may_hold(dependent->slots->pdata[slot]))
			return false;
	return true;
}

static void doubt_all(struct dependent *dependent)
{
	for (guint slot = 0; slot < dependent->slots->len; slot++) {
		struct feed *feed = dependent->slots->pdata[slot];

		if (feed && feed->told.is_started) {
			feed_note_doubt(feed);
			sender_check(feed);
		}
	}
}

bool dependent_catch_up(struct dependent *dependent, const GArray *lost_slots, nanos vouched_at)
{
	const struct link *link = dependent->link;
	nanos clock = link_other_clock(link);

	restart_waits(dependent);
	for (guint i = 0; i < lost_slots->len; i++) {
		uint32_t slot = g_array_index(lost_slots, uint32_t, i);
		bool is_repeat = i > 0 && slot == g_array_index(lost_slots, uint32_t, i - 1);
		struct feed *feed = dependent->slots->pdata[slot];

		/* A feed that has not started has taken the slot of one that was dropped. */
		if (feed && feed->told.is_started && !is_repeat)
			owe_again(feed, CLAMP(clock - vouched_at, 0, link->node->now));
	}
	sender_hasten_heartbeat(dependent);
	if (!is_better_to_doubt_all(dependent))
		return false;
	doubt_all(dependent);
	return true;
}
