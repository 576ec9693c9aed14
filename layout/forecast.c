#include "layout/forecast.h"

#include <math.h>

const float early_shares[EARLY_CHOICES] = {0, 0.25F, 0.5F, 0.7F, 0.85F, 0.95F};

/* The history counts as if it began with these, each of which broke the tightest need. */
static const double presumed_changes = 2;

/* What a top-up must save, in seconds of a repository's mean over its items. */
static const double top_up_price = 0.0009;

static double mean_needs(const struct layout *layout)
{
	return (double)layout->need_count / (layout->members->len - 1);
}

/* Fidelity is a mean over a repository's items, so those of one with few count for more. */
static double importance_of(const struct layout *layout, const struct layout_member *member)
{
	return mean_needs(layout) / (double)member->need_count;
}

struct forecast forecast_need(const struct layout *layout, const struct placement *placement,
                              double tightest)
{
	if (isinf(placement->need))
		return (struct forecast){0};

	const struct history *history = &placement->item->history;
	struct forecast forecast = {.importance = importance_of(layout, placement->member)};
	double presumed =
		presumed_changes * (placement->need > tightest ? tightest / placement->need : 1);
	double rate = history_rate(history, layout->now) / (history->count + presumed_changes);

	for (size_t i = 0; i < EARLY_CHOICES; i++) {
		struct replay replay = history_replay(
			history, placement->need * (1 - early_shares[i]), placement->need);

		forecast.traffic[i] = (struct traffic){
			.breaches = (replay.breaches + presumed) * rate * forecast.importance,
			.updates = (replay.updates + presumed) * rate,
		};
	}
	return forecast;
}

double forecast_update_price(const struct layout *layout)
{
	const double price_per_breach = 0.028, highest_price = 0.04;
	double breaches = layout->source->sent.breaches / (layout->members->len - 1);

	return CLAMP(breaches * price_per_breach, MESSAGE_PRICE, highest_price);
}

/* How long a breach lasts: about two hops. */
static double usual_latency(const struct layout *layout)
{
	return 2 * (mean_or(layout->mean_delay, 0) + layout->source->send_cost);
}

/*
 * As in a random walk, an error has used up the square of its share of the tolerance on the way to
 * the next update, and a top-up saves that share of the breaches that an update mends.
 */
double forecast_top_up(const struct layout *layout, struct traffic feed)
{
	double saving = feed.breaches / feed.updates * usual_latency(layout) / mean_needs(layout);

	if (layout->options.omitted == OMIT_TOP_UPS || layout->source->sends_in_batches)
		return 0;
	return saving > top_up_price ? sqrt(top_up_price / saving) : 0;
}
