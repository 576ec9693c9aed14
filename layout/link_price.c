#include "layout/link_price.h"

#include <math.h>

/* The budget of links between repositories. Links to the source are free, as they always exist. */
static const double links_per_repository = 12;

/* While the budget is untouched, a link must save this share of one repository's loss. */
static const double price_share = 0.003;
/* A link is half used when it carries this share of one repository's breaches. */
static const double half_used_share = 0.02;
/* The share of its price that the item which opens a link pays on top. */
static const double opening_share = 0.25;
/*
 * A node sends small packets for as long as its uplink takes them, so a thin uplink has a standing
 * queue, and a packet delays updates by more than its own time. This factor is from simulations.
 */
static const double packet_queueing = 5;

/* The price rises steeply as the budget runs out, so the last links go where they save most. */
static void add_heartbeats(struct link_price *price, const struct layout *layout)
{
	const double least_left = 0.02;
	double left = 1 - layout->relay_links / (links_per_repository * (layout->members->len - 1));
	double breaches = forecast_mean_breaches(layout);
	double total =
		price_share * breaches * forecast_usual_latency(layout) / MAX(left, least_left);

	price->heartbeats = total;
	price->half_used = half_used_share * breaches;
	if (price->is_new_link)
		price->opening = left > 0 ? opening_share * total : INFINITY;
}

struct link_price link_price_for(const struct layout *layout, const struct layout_member *provider,
                                 const struct placement *placement)
{
	const struct planned_link *link = member_find_link(provider, placement->member);
	bool is_in_use = placement->provider && placement->provider->member == provider;
	struct link_price price = {.is_new_link = !link};

	if (link)
		price.others = MAX(link->breaches - (is_in_use ? placement->feed.breaches : 0), 0);
	/*
	 * A burst of updates takes a packet for each link that it touches. With n equal links, each
	 * breach is taken to wait for the root of n packets.
	 */
	if (layout->options.cooperation == COOPERATION_CONTROLLED)
		price.headers = packet_queueing * member_header_time(provider) *
		                sqrt(MAX(provider->sent.breaches, 0));
	if (provider != layout->source)
		add_heartbeats(&price, layout);
	if (!link && !member_may_add_provider(layout, provider, placement->member))
		price.opening = INFINITY;
	return price;
}

/* The feeds of a link that has b breaches a second pay b / (b + half_used) of its heartbeats. */
double link_price_of_feed(const struct link_price *price, double breaches)
{
	double before = price->others + price->half_used, cost = 0;

	if (price->heartbeats > 0)
		cost = price->heartbeats * price->half_used * breaches /
		       (before * (before + breaches));
	if (price->headers > 0)
		cost += price->headers * (sqrt(price->others + breaches) - sqrt(price->others));
	return cost;
}
