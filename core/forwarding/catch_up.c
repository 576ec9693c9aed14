#include "core/forwarding/catch_up.h"

#include "core/forwarding/overload.h"
#include "core/forwarding/sender.h"

/* Fewer updates than this take even a thin link no more than a moment. */
enum { MANY_FEEDS = 128 };
enum { MOST_INSPECTED = 4096 };

/* A wait for a broken link makes news late, but is no sign of an overload. */
static void restart_wait(struct feed *feed)
{
	nanos mended_at = feed->dependent->mended_at;

	if (feed->wait.heap != &feed->dependent->queue || feed->wait.since >= mended_at)
		return;
	feed->wait.lag += mended_at - feed->wait.since;
	feed->wait.since = mended_at;
	sender_rerank(feed);
}

/* Which value the dependent has is not known, so it is owed the latest. */
static void owe_again(struct feed *feed, nanos lag)
{
	struct node *node = feed->item->node;
	const struct policy *policy = feed_policy(feed);

	sender_cancel(feed);
	feed->told.is_lost = true;
	feed->told.is_settled = false;
	feed->told.is_doubted = false;
	sender_queue(feed, node->now, node->sender->next_ticket++, lag);
	if (policy->tagger)
		policy->tagger->news_lost(feed->item);
}

/*
 * No heartbeat vouches for any feed until each late one has been sent or doubted, which on a thin
 * link takes long. If most are late, it is quicker to doubt all at a stroke and vouch for the rest.
 */
static bool is_better_to_doubt_all(const struct dependent *dependent)
{
	if (dependent->queue.count < MAX(MANY_FEEDS, dependent->feed_count / 2))
		return false;
	/* The feeds are much alike in this, so it is enough to inspect some. */
	for (guint slot = 0; slot < dependent->slots->len;
	     slot += dependent->slots->len / MOST_INSPECTED + 1)
		if (dependent->slots->pdata[slot] &&
		    !overload_may_shed(dependent->slots->pdata[slot]))
			return false;
	return true;
}

/* A feed that has had news since the link was mended is already vouched for again. */
static void catch_up(struct feed *feed)
{
	const struct dependent *dependent = feed->dependent;

	restart_wait(feed);
	if (dependent->doubts_all && feed->told.is_started &&
	    feed->told.mends != dependent->mends) {
		feed_note_doubt(feed);
		sender_check(feed);
	}
}

bool dependent_catch_up(struct dependent *dependent, const GArray *lost_slots, nanos vouched_at)
{
	static const struct pass_kind kind = {catch_up, WORK_STEP / 2, NULL};
	const struct link *link = dependent->link;
	nanos clock = link_other_clock(link);

	dependent->mends++;
	dependent->mended_at = dependent->waits.oldest = link->node->now;
	for (guint i = 0; i < lost_slots->len; i++) {
		uint32_t slot = g_array_index(lost_slots, uint32_t, i);
		bool is_repeat = i > 0 && slot == g_array_index(lost_slots, uint32_t, i - 1);
		struct feed *feed = dependent->slots->pdata[slot];

		/* A feed that has not started has taken the slot of one that was dropped. */
		if (feed && feed->told.is_started && !is_repeat)
			owe_again(feed, CLAMP(clock - vouched_at, 0, link->node->now));
	}
	sender_hasten_heartbeat(dependent);
	/* Feeds that an unfinished pass has not reached are doubted by the dependent already. */
	dependent->doubts_all =
		(dependent->doubts_all && job_is_waiting(&dependent->catch_up.job)) ||
		is_better_to_doubt_all(dependent);
	if (dependent->doubts_all || dependent->queue.count > 0)
		pass_start(&dependent->catch_up, &kind, dependent);
	return dependent->doubts_all;
}
