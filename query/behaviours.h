/* The kinds of term. Each has a file of its own. */
#pragma once

#include "query/graph.h"

extern const struct behaviour item_behaviour;
extern const struct behaviour arithmetic_behaviour;
extern const struct behaviour comparison_behaviour;
extern const struct behaviour aggregate_behaviour;
extern const struct behaviour window_behaviour;
extern const struct behaviour change_behaviour;
extern const struct behaviour sensor_behaviour;
extern const struct behaviour fusion_behaviour;
extern const struct behaviour fusion_metric_behaviour;

const struct behaviour *behaviour_of(const struct expression *expression);

/* Lists the histories in an expression that has just been defined. */
void histories_add_definition(struct graph *graph, const char *name,
                              const struct expression *expression);

/* Brings an item's term up to date after skipped observations. Call it before adding a reader. */
void input_catch_up(struct term *item);

/* Updates the comparisons that flip, now that their subject has a new value. */
void thresholds_cross(struct term *subject, bool was_nan);

/* Adds the item to each aggregate whose pattern matches it. Its name ends in a NUL. */
void aggregates_offer(struct graph *graph, struct span item);
/* Takes it out of them again. */
void aggregates_withdraw(struct term *item);

/* Moves the clock on, never back, and schedules the windows whose deadlines have come. */
void windows_wake(struct graph *graph, nanos now);
