/*
 * The filter that Shah, Ramamritham and Shenoy (2002) show to miss updates: a provider takes its
 * own copy for the source's value, and so ignores its own error.
 */
#include "core/experiments/algorithms.h"
#include "core/forwarding/feed.h"

static bool needs_value(const struct feed *feed)
{
	return feed_needs_value(feed, interval_possible(&feed->item->reading.value, 0));
}

void use_naive_filter(struct policy *policy)
{
	policy->needs_value = needs_value;
}
