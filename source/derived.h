/* Joins query/ to the item table: expressions read items, and their results are items. */
#pragma once

#include "source/state.h"

struct queries *derived_queries_new(struct source *source);

/* Starts to evaluate an item whose name is an expression. */
bool derived_start(struct source_item *item, GError **error);

/* Whether some results have yet to show a change that has been made. */
bool derived_is_behind(const struct source *source);
/* Whether the item is a result that may have yet to show such a change. */
bool derived_is_outdated(const struct source *source, const struct item *item);
/*
 * Fails with JOURNAL_WAIT while a change of the item would put the results further behind, so that
 * they lag by one change at most. `item` is NULL if it has yet to be made.
 */
bool derived_admit(const struct source *source, struct span name, const struct source_item *item,
                   GError **error);

/* When a window next changes by itself, on the node's monotonic clock. */
nanos derived_deadline(const struct source *source);

/* Between these two calls, items do not get their results. At the release each gets its latest. */
void derived_withhold(struct source *source);
void derived_release(struct source *source);
