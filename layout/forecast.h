/*
 * Forecasts the traffic of each need from its item's recent values.
 *
 * The layout by items measures every cost in seconds that a copy spends outside its tolerance. A
 * breach is a change that leaves a copy outside its tolerance, and it costs the time that its
 * update takes to arrive. A message has a price in the same unit.
 */
#pragma once

#include "layout/state.h"

/* The least that a message must save to be worth sending. */
#define MESSAGE_PRICE 0.003

/*
 * The least that a change of plan must save for each breach. Smaller gains are within the error of
 * the forecasts and measurements, and would make the layout flap.
 */
#define LEAST_SAVING 0.0004

enum { EARLY_CHOICES = 6 };

/* The values of `early`, in struct terms, that the layout chooses from. */
extern const float early_shares[EARLY_CHOICES];

struct forecast {
	double importance; /* of this copy in the overlay's fidelity; 1 on average */
	struct traffic traffic[EARLY_CHOICES]; /* with each of the early shares */
};

/*
 * `tightest` is the tightest need for the item. The forecast is all zeros if the member only relays
 * the item.
 */
struct forecast forecast_need(const struct layout *layout, const struct placement *placement,
                              double tightest);

/* The breaches a second at an average repository. */
double forecast_mean_breaches(const struct layout *layout);
/* How long a breach lasts: about two hops. */
double forecast_usual_latency(const struct layout *layout);

/*
 * The least that an update must save to be worth sending. The price rises with the repositories'
 * mean rate of breaches, so that optional updates go where they cut the loss by the largest share.
 */
double forecast_update_price(const struct layout *layout);

/*
 * The error from which a top-up of this feed is worth its price, as a share of the tolerance.
 * Returns 0 if a top-up is never worth it.
 */
double forecast_top_up(const struct layout *layout, const struct layout_member *provider,
                       const struct layout_member *dependent, struct traffic feed);
