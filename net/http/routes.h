/* What each path does, and who may ask for it. */
#pragma once

#include "net/http/exchange.h"

#define ITEM_PATH "/items/"

/* Answers a complete request, unless it leaves the exchange waiting or handed over. */
void routes_answer(struct exchange *exchange);

/* The handlers, which do the same for a request that has passed every check. */
void route_get_assets(struct exchange *exchange);
void route_get_item(struct exchange *exchange);
void route_put_item(struct exchange *exchange);
void route_delete_item(struct exchange *exchange);
void route_post_items(struct exchange *exchange);
void route_get_listing(struct exchange *exchange);
void route_get_metrics(struct exchange *exchange);
void route_get_stream(struct exchange *exchange);
void route_get_websocket(struct exchange *exchange);

/* Leaves *pace as it is if the query has none. */
bool route_read_pace(const struct exchange *exchange, nanos *pace, GError **error);

/* What follows ITEM_PATH. */
struct span route_item_name(const struct exchange *exchange);

/* Whether the path is that of a script, style or picture of the dashboard. */
bool route_is_asset(const char *path);

/* Gives up a search that is under way. */
void listing_free(struct listing *listing);
