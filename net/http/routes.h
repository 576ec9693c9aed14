/* What each path does, and who may ask for it. */
#pragma once

#include "net/http/exchange.h"

#define ITEM_PATH "/items/"
#define PROMETHEUS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Answers a complete request, unless it leaves the exchange waiting or handed over. */
void routes_answer(struct exchange *exchange);

/* Each handler does the same for one route, once the request has passed every check. */
void route_get_assets(struct exchange *exchange);
void route_get_item(struct exchange *exchange);
void route_put_item(struct exchange *exchange);
void route_delete_item(struct exchange *exchange);
void route_post_items(struct exchange *exchange);
void route_get_listing(struct exchange *exchange);
void route_get_metrics(struct exchange *exchange);
void route_get_stream(struct exchange *exchange);
void route_get_values(struct exchange *exchange);
void route_get_websocket(struct exchange *exchange);

/* A cursor over the item= and pattern= parameters of the query. Start with all zeros. */
struct named_channel {
	enum channel_kind kind;
	struct span text;
	guint next; /* the index of the parameter to look at */
};

/* Returns false if there are no more. */
bool route_next_channel(const struct exchange *exchange, struct named_channel *channel);
/* Leaves *pace as it is if the query has none. */
bool route_read_pace(const struct exchange *exchange, nanos *pace, GError **error);

/* What follows ITEM_PATH. */
struct span route_item_name(const struct exchange *exchange);

/* Whether the path is that of a script, style or picture of the dashboard. */
bool route_is_asset(const char *path);

/* These end a search or a scrape, finished or not. */
void listing_free(struct listing *listing);
void scrape_free(struct scrape *scrape);
