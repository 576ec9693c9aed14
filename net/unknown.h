/*
 * Finds the names in an expression that nobody has published, and the patterns that match nothing.
 * The expression itself says only NaN, or leaves them out. Nothing here checks a token, so the
 * caller must have allowed the expression.
 */
#pragma once

#include "core/clients/subscriber.h"
#include "formats/json/json.h"

struct server;
struct unknown_search;

/*
 * `text` is ITEM@TOLERANCE; text that a subscription would refuse has no unknown names. If
 * unknown_search_names() is NULL straight after this, `ready` will be called once, from the loop,
 * where it may free the search.
 */
struct unknown_search *unknown_search_start(struct server *server, struct span text,
                                            void (*ready)(void *context), void *context);
/*
 * The same, but it also looks inside the definitions of the node's own source. It is only for a
 * client that may read every item.
 */
struct unknown_search *unknown_search_start_deep(struct server *server, struct span text,
                                                 void (*ready)(void *context), void *context);
void unknown_search_free(struct unknown_search *search);

/* Strings, each once and in the expression's order. NULL until every source has been asked. */
const GPtrArray *unknown_search_names(const struct unknown_search *search);
/* Whether a source was away, so that its names could not be looked up. */
bool unknown_search_is_partial(const struct unknown_search *search);

/* An array. The caller frees it. */
json_object *unknown_names_json(const GPtrArray *names);

/* The searches for one subscriber's expressions. It is NULL until there is one. */
struct unknown_notices;

typedef void unknown_teller(struct subscriber *subscriber, const struct channel *channel,
                            const GPtrArray *names);

/*
 * Call after subscriber_add(), for any channel. If it is an expression with unknown names, `tell`
 * is called once, from the loop, unless the subscription has ended. It must not free the notices.
 */
void unknown_notices_add(struct unknown_notices **notices, struct server *server,
                         struct subscriber *subscriber, struct channel *channel,
                         unknown_teller *tell);
/* They may be NULL. */
void unknown_notices_free(struct unknown_notices *notices);

/* {"channel", "unknown"}, as text that the caller frees. */
char *unknown_notice_json(const struct channel *channel, const GPtrArray *names);
