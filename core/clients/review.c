#include "core/clients/review.h"

#include "core/clients/allowance.h"
#include "core/clients/delivery.h"
#include "core/clients/psubscription.h"

static void end_if_forbidden(struct subscriber *subscriber, struct channel *channel)
{
	g_autoptr(GError) error = NULL;

	if (allowance_check(subscriber->allowance, subscriber->node, channel->text, &error))
		return;
	subscription_withdraw(subscriber_entry(subscriber, channel));
	subscriber_remove(subscriber, channel_ref(channel));
	if (subscriber->kind->revoked)
		subscriber->kind->revoked(subscriber, channel, error);
	channel_unref(subscriber->node, channel);
}

/* Returns true once the review is done with the channel. */
static bool narrow_some(struct review *review, struct channel *channel)
{
	if (!channel->watch) {
		end_if_forbidden(review->subscriber, channel);
		return true;
	}
	if (review->pattern != channel)
		review->matches = (struct table_walk){0};
	bool is_done = psubscription_narrow_some(subscriber_entry(review->subscriber, channel),
	                                         &review->matches);

	review->pattern = is_done ? NULL : channel;
	return is_done;
}

static bool review_some(struct job *job)
{
	struct review *review = OWNER_OF(job, struct review, job);
	struct subscriber *subscriber = review->subscriber;
	struct work *work = &subscriber->node->work;
	struct channel *channel;

	while (channel_walk_look(&review->walk, subscriber, &channel)) {
		if (channel && narrow_some(review, channel))
			channel_walk_advance(&review->walk);
		work_charge(work, WORK_STEP / 2);
		if (!work_remains(work))
			return false;
	}
	if (review->must_repeat) {
		*review = (struct review){review->job, .subscriber = subscriber};
		return false;
	}
	g_clear_pointer(&subscriber->review, g_free);
	subscriber_widen(subscriber);
	return true;
}

/* A walk is never restarted, or a client that kept changing its token could keep it from ending. */
void review_start(struct subscriber *subscriber)
{
	if (subscriber->review) {
		subscriber->review->must_repeat = true;
		return;
	}
	subscriber->review = g_new(struct review, 1);
	*subscriber->review = (struct review){.subscriber = subscriber};
	job_start(&subscriber->node->work, &subscriber->review->job, review_some);
}
