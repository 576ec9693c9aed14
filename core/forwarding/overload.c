#include "core/forwarding/overload.h"

#include "core/link/uplink.h"

enum { DELAY_IN_STALE_AFTERS = 15 };

bool overload_may_shed(const struct feed *feed)
{
	const struct policy *policy = feed_policy(feed);

	return !policy->ignores_overload && !policy->rank && !policy->spool &&
	       feed->asked.terms.weight > 0;
}

bool overload_is_own(const struct node *node)
{
	return node->options.send_cost || uplink_rate(node) > 0;
}

double overload_longest_delay(const struct feed *feed)
{
	const struct node *node = feed->item->node;

	return overload_may_shed(feed) ? (double)node->stale_after * DELAY_IN_STALE_AFTERS
	                               : (double)overload_limit(node);
}

void overload_note_wait(const struct feed *feed, nanos waited)
{
	struct node *node = feed->item->node;

	if (waited <= overload_limit(node) || !overload_may_shed(feed))
		return;
	node->stats.shed++;
	/* A dependent that is itself the bottleneck reports that to the layout. */
	if (overload_is_own(node))
		overload_report(feed->dependent->link->membership, waited);
}

void overload_report(struct membership *membership, nanos lag)
{
	const struct node *node = membership->node;

	if (membership->policy.ignores_overload || lag <= overload_limit(node) ||
	    node->now < membership->overload_reported_at + 2 * overload_limit(node))
		return;
	membership->overload_reported_at = node->now;
	membership->kind->overloaded(membership, lag);
}
