/*
 * What a feed pays for the link that it uses. A link costs heartbeats, and on a thin uplink the
 * headers of its packets, however few items it carries. So a feed pays less where others already
 * go: items gather on the links that serve many, and the rest fall idle and are closed.
 */
#pragma once

#include "layout/forecast.h"

/*
 * The costs are in seconds outside tolerance, per second. All zeros is a link that costs nothing.
 */
struct link_price {
	bool is_new_link;
	double opening;    /* whatever the traffic; INFINITY if the link may not be opened */
	double heartbeats; /* what all the link's feeds pay together, once it is well used */
	double half_used;  /* the breaches a second at which they pay half of that */
	double headers;    /* what the feeds pay, over the root of the link's breaches a second */
	double others;     /* the breaches a second of other items on the link */
};

/* The price of feeding the placement from `provider`, which may be its provider already. */
struct link_price link_price_for(const struct layout *layout, const struct layout_member *provider,
                                 const struct placement *placement);

/* What a feed with so many breaches a second pays, apart from the opening. */
double link_price_of_feed(const struct link_price *price, double breaches);
