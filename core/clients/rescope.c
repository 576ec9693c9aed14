#include "core/clients/rescope.h"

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

/* Returns true once the rescope is done with the channel. */
static bool narrow_some(struct rescope *rescope, struct channel *channel)
{
	if (!channel->watch) {
		end_if_forbidden(rescope->subscriber, channel);
		return true;
	}
	if (rescope->pattern != channel)
		rescope->matches = (struct table_walk){0};
	bool is_done = psubscription_narrow_some(subscriber_entry(rescope->subscriber, channel),
	                                         &rescope->matches);

	rescope->pattern = is_done ? NULL : channel;
	return is_done;
}

static bool rescope_some(struct job *job)
{
	struct rescope *rescope = OWNER_OF(job, struct rescope, job);
	struct subscriber *subscriber = rescope->subscriber;
	struct work *work = &subscriber->node->work;
	struct channel *channel;

	while (channel_walk_look(&rescope->walk, subscriber, &channel)) {
		if (channel && narrow_some(rescope, channel))
			channel_walk_advance(&rescope->walk);
		work_charge(work, WORK_STEP / 2);
		if (!work_remains(work))
			return false;
	}
	if (rescope->must_repeat) {
		*rescope = (struct rescope){rescope->job, .subscriber = subscriber};
		return false;
	}
	g_clear_pointer(&subscriber->rescope, g_free);
	subscriber_widen(subscriber);
	return true;
}

/* A walk is never restarted, or a client that kept changing its token could keep it from ending. */
void rescope_start(struct subscriber *subscriber)
{
	if (subscriber->rescope) {
		subscriber->rescope->must_repeat = true;
		return;
	}
	subscriber->rescope = g_new(struct rescope, 1);
	*subscriber->rescope = (struct rescope){.subscriber = subscriber};
	job_start(&subscriber->node->work, &subscriber->rescope->job, rescope_some);
}
