#include "core/forwarding/overload.h"

enum { HOLD_IN_STALE_AFTERS = 15 };

static bool is_sheddable(const struct feed *feed)
{
	const struct policy *policy = feed_policy(feed);

	return !policy->ignores_overload && !policy->rank && feed->asked.terms.weight > 0;
}

bool overload_may_hold(const struct feed *feed)
{
	return is_sheddable(feed) && feed->item->node->options.send_cost;
}

double overload_longest_hold(const struct feed *feed)
{
	const struct node *node = feed->item->node;

	return overload_may_hold(feed) ? (double)node->stale_after * HOLD_IN_STALE_AFTERS
	                               : (double)overload_limit(node);
}

void overload_note_wait(const struct feed *feed, nanos waited)
{
	struct node *node = feed->item->node;

	if (waited <= overload_limit(node) || !is_sheddable(feed))
		return;
	node->stats.shed++;
	/* Without a send cost, the wait was for a dependent, which reports for itself. */
	if (node->options.send_cost)
		overload_report(node, waited);
}

void overload_report(struct node *node, nanos lag)
{
	if (node->membership.policy.ignores_overload || lag <= overload_limit(node) ||
	    node->now < node->overload_reported_at + 2 * overload_limit(node))
		return;
	node->overload_reported_at = node->now;
	node->kind->overloaded(node, lag);
}
