#include "core/spread.h"

#include "core/clients/audience.h"
#include "core/clients/check.h"
#include "core/clients/meter.h"
#include "core/forwarding/sampler.h"
#include "core/forwarding/sender.h"

void item_spread(struct item *item)
{
	if (item->feeds)
		sender_check_all(item);
	clients_forget_delivery(item->node->clients);
	/* A client that takes repeats must get each value, and so cannot wait for a slice. */
	if (G_UNLIKELY(item->audience.count > LARGE_AUDIENCE) &&
	    item->node->clients->channels_taking_repeats == 0)
		audience_check_later(item, subscription_check_each);
	else
		audience_check(&item->audience, &item->possible, subscription_check_each);
}

__attribute__((flatten)) void item_spread_update(struct item *item)
{
	struct node_stats *stats = &item->node->stats;
	uint64_t sent_before = stats->load.deliveries + stats->load.updates_out;

	stats->checks += item_feed_count(item);
	stats->replaced += item->waiting;
	item_spread(item);
	uint64_t served =
		stats->load.deliveries + stats->load.updates_out - sent_before + item->waiting;
	unsigned followers = item_counted_followers(item);

	stats->load.filtered += followers - MIN(served, followers);
}

void item_spread_error_sample(struct item *item, const struct error_sample *sample)
{
	meter_take_error_sample(item, sample);
	for (struct feed *feed = item->feeds; feed; feed = feed->next)
		sampler_pass_on(feed, sample);
}
