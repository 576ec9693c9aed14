/*
 * Evaluates expressions over items. It reads no clock: changes and the time go in.
 *
 * What the turn's budget does not cover is left to a job, and the queries are then *behind*. They
 * keep later changes in order meanwhile, so no result is skipped or wrong, but each comes later.
 */
#pragma once

#include "base/nanos.h"
#include "core/value/value.h"
#include "query/catalog.h"

struct queries;

/* An expression that is being evaluated. */
struct query;

/* What the queries keep about an item that they name. They keep nothing for a pattern's matches. */
struct query_input;

/* These are called from within the functions below, and must not call back into them. */
struct query_host {
	void *context;
	struct work *work;             /* NULL if nothing is ever to be put off */
	const struct catalog *catalog; /* may be NULL if no expression has a pattern */

	/*
	 * Asks for an item's changes to come with `input`. Returns the item, or NULL with the
	 * error.
	 */
	void *(*follow)(void *context, struct span name, struct query_input *input, GError **error);
	void (*unfollow)(void *context, void *item);
	/* The value, absent or not, of an item that is followed or is in the catalog. */
	void (*read)(const void *item, struct value *value);
	/* A query's result, never absent: the first, and then each change. It may be a tuple. */
	void (*result)(void *context, void *owner, const struct value *value);

	/* When a followed item was last published, or NEVER. May be NULL if nothing uses age(). */
	nanos (*published_at)(const void *item);

	/* The rest may be NULL. Patterns leave out what the host says is a definition. */
	bool (*is_definition)(const void *item);
	/* A query that had to wait cannot start after all. Its one result, NaN, follows. */
	void (*refused)(void *context, void *owner, const GError *error);
	/* Whether a window, or the ranking of a new min or max, may grow. */
	bool (*has_memory)(void *context, GError **error);
	struct sample_room *samples; /* NULL, or room that other queries share */
	/* A stream (core/value/sample_stream.h) has a value at each step, and NULL for a gap. */
	void (*stream)(void *context, void *owner, const struct value *value, bool is_sample);
	/* May delay a term that is worked out once a second. Returns `due` or a later time. */
	nanos (*put_off_tick)(void *context, nanos due);
};

/*
 * Checks an expression, "=" included, and returns the spelling that all equal ones share. That is
 * within EXPRESSION_MAX_LENGTH, and is unchanged by a second call. The caller frees it.
 */
char *expression_canonical(struct span expression, GError **error);

struct queries *queries_new(const struct query_host *host);
/* Frees the queries that remain too, without calling the host. */
void queries_free(struct queries *queries);

/*
 * The first result comes at once, unless the queries are behind or a pattern has many names to go
 * through. Times here are since 1970, so that tumbling windows start on round times.
 */
struct query *queries_add(struct queries *queries, struct span expression, void *owner, nanos now,
                          GError **error);
void queries_remove(struct queries *queries, struct query *query);

/* Adds a query that others can read by `name`, as if it were an item. It is never removed. */
bool queries_define(struct queries *queries, struct span name, struct span expression, void *owner,
                    nanos now, GError **error);

/* An item is absent before it enters the catalog, and after it leaves. */
struct item_change {
	struct span name;
	struct query_input *input;  /* NULL unless it is followed */
	const struct value *before; /* may be NULL with neither `work` nor a pattern */
	const struct value *after;
	/* The item was published, perhaps with the same value. An expiry is not a sample. */
	bool is_sample;
	/* Earlier samples are missing, so the histories that read the item are lost. */
	bool follows_gap;
	nanos published_at; /* the item's latest publish; read only if !is_sample */
};

/* While this is true, the queries also need the changes of items that they do not follow. */
bool queries_have_patterns(const struct queries *queries);
/* Call this after the item and the catalog have changed. */
void queries_change(struct queries *queries, const struct item_change *change, nanos now);

/*
 * What happens to items between these two is one instant: no result shows a part of it. A followed
 * item that is published twice is still sampled twice.
 */
void queries_begin_instant(struct queries *queries);
void queries_end_instant(struct queries *queries);

/* When a result next changes by itself, or NEVER. */
nanos queries_deadline(const struct queries *queries);
void queries_advance(struct queries *queries, nanos now);

/* Whether results have yet to show a change that has been made. */
bool queries_are_behind(const struct queries *queries);
/* Whether the queries may read the item, so that a change of it would put them further behind. */
bool queries_may_read(const struct queries *queries, struct span name,
                      const struct query_input *input);
/* Does all that was put off, however long it takes. */
void queries_finish(struct queries *queries);
