#include "layout/forecast.h"

#include <math.h>

const float early_shares[EARLY_CHOICES] = {0, 0.25F, 0.5F, 0.7F, 0.85F, 0.95F};

/*
 * A prior for items with few values: each is taken to start with this many extra changes, all of
 * which breach the tightest need. Looser needs are breached in inverse proportion.
 */
static const double presumed_changes = 2;

/* The least that a top-up must save, in seconds of loss averaged over a repository's items. */
static const double top_up_price = 0.00015;

static double mean_needs(const struct layout *layout)
{
	return (double)layout->need_count / (layout->members->len - 1);
}

/*
 * A repository's fidelity is the mean over its items, so each copy matters more at a repository
 * that needs few items.
 */
static double importance_of(const struct layout *layout, const struct layout_member *member)
{
	return mean_needs(layout) / (double)member->need_count;
}

struct forecast forecast_need(const struct layout *layout, const struct placement *placement,
                              double tightest)
{
	if (isinf(placement->need))
		return (struct forecast){0};

	const struct recent_values *recent = &placement->item->recent;
	struct forecast forecast = {.importance = importance_of(layout, placement->member)};
	double presumed =
		presumed_changes * (placement->need > tightest ? tightest / placement->need : 1);
	double rate = recent_values_rate(recent, layout->now) / (recent->count + presumed_changes);

	for (size_t i = 0; i < EARLY_CHOICES; i++) {
		struct replay_counts replay = recent_values_replay(
			recent, placement->need * (1 - early_shares[i]), placement->need);

		forecast.traffic[i] = (struct traffic){
			.breaches = (replay.breaches + presumed) * rate * forecast.importance,
			.updates = (replay.updates + presumed) * rate,
		};
		if (placement->is_for_parts)
			forecast.traffic[i].breaches = forecast.traffic[0].breaches;
	}
	return forecast;
}

double forecast_mean_breaches(const struct layout *layout)
{
	return MAX(layout->source->sent.breaches, 0) / (layout->members->len - 1);
}

double forecast_update_price(const struct layout *layout)
{
	const double price_per_breach = 0.028, highest_price = 0.04;

	return CLAMP(forecast_mean_breaches(layout) * price_per_breach, MESSAGE_PRICE,
	             highest_price);
}

double forecast_usual_latency(const struct layout *layout)
{
	double hops = MIN(layout->members->len - 1, 2);

	return hops * (mean_or(layout->mean_delay, 0) + layout->source->send_cost);
}

/* On a busy uplink, a top-up's packet would hold up the updates that are owed. */
static bool has_room_for_top_ups(const struct layout_member *provider,
                                 const struct layout_member *dependent)
{
	const double busiest = 0.1;

	return !dependent->has_thin_link &&
	       provider->sent.updates * member_header_time(provider) < busiest;
}

/*
 * The loss that a top-up causes: the breaches that come while it is being sent wait for half a
 * send. Most top-ups only bring a send forward, so just a share of that counts.
 */
static double loss_from_top_up(const struct layout_member *provider)
{
	const double share = 0.3;

	return share * provider->sent.breaches * provider->send_cost * provider->send_cost / 2;
}

/*
 * A random walk takes a time proportional to the square of the distance. So an error at a share s
 * of the tolerance is s^2 of the way to the next update, and a top-up there saves s^2 of the loss
 * that comes with an update. This returns the s at which that saving equals the price.
 */
double forecast_top_up(const struct layout *layout, const struct layout_member *provider,
                       const struct layout_member *dependent, struct traffic feed)
{
	double saving =
		feed.breaches / feed.updates * forecast_usual_latency(layout) / mean_needs(layout);
	double price = top_up_price + loss_from_top_up(provider) / mean_needs(layout);

	if (layout->options.omitted == OMIT_TOP_UPS || !has_room_for_top_ups(provider, dependent))
		return 0;
	return saving > price ? sqrt(price / saving) : 0;
}
