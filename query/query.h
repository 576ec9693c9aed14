/* Evaluates expressions over items. It reads no clock: observations and the time go in. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"
#include "core/value/value.h"

struct queries;

/* An expression that is being evaluated. */
struct query;

/* What the queries keep about one item that they read. */
struct query_input;

/* These are called from within the functions below, and must not call back into them. */
struct query_host {
	void *context;
	/*
	 * Asks for an item's observations to be passed to `input` from now on. Returns where its
	 * value, absent or not, is kept up to date until unfollow(); or NULL with the error.
	 */
	const struct value *(*follow)(void *context, struct span item, struct query_input *input,
	                              GError **error);
	void (*unfollow)(void *context, struct span item);
	/* A query's result, never absent: the first from queries_add(), then each change. */
	void (*result)(void *context, void *owner, const struct value *value);
};

/*
 * Checks an expression, "=" included, and returns the spelling that all equal ones share. That is
 * within EXPRESSION_MAX_LENGTH, and is unchanged by a second call. The caller frees it.
 */
char *expression_canonical(struct span expression, GError **error);

struct queries *queries_new(const struct query_host *host);
/* Frees the queries that remain too, without calling the host. */
void queries_free(struct queries *queries);

/* Times here are since 1970, so that tumbling windows start on round times. */
struct query *queries_add(struct queries *queries, struct span expression, void *owner, nanos now,
                          GError **error);
void queries_remove(struct queries *queries, struct query *query);

/* Adds a query that others can read by `name`, as if it were an item. It is never removed. */
bool queries_define(struct queries *queries, struct span name, struct span expression, void *owner,
                    nanos now, GError **error);

/* An item, whose name ends in a NUL, is about to get a value. Patterns will follow() it. */
void queries_item_appeared(struct queries *queries, struct span item);
/* It has been deleted, and patterns no longer match it. `input` is NULL unless it is followed. */
void queries_item_gone(struct queries *queries, struct span item, struct query_input *input,
                       nanos now);

/* Every published observation of a followed item, repeats included. */
void queries_observe(struct queries *queries, struct query_input *input, const struct value *value,
                     nanos now);
/* A value that is no new sample: NaN for want of a publisher, or an earlier value that is back. */
void queries_set(struct queries *queries, struct query_input *input, const struct value *value,
                 nanos now);

/*
 * What happens to items between these two is one instant: no result shows a part of it. An item
 * that is observed twice is still sampled twice. No query may be added or removed meanwhile.
 */
void queries_begin_instant(struct queries *queries);
void queries_end_instant(struct queries *queries);

/* When a window next changes by itself, or NEVER. */
nanos queries_deadline(const struct queries *queries);
void queries_advance(struct queries *queries, nanos now);
