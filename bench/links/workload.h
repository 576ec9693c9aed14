/* The items that a trial's readers follow, and the changes that its publisher makes to them. */
#pragma once

#include "bench/links/plan.h"
#include "core/value/tolerance.h"

struct followed_item {
	char *name;
	char *subscription; /* NAME@TOLERANCE */
	struct tolerance tolerance;
	const char *first_value;
};

struct workload {
	GArray *items;   /* of struct followed_item */
	GArray *changes; /* of struct recorded_row, in order, with times from the start of play */
};

/* So many seconds of the plan's trace, at its speed and scale. */
struct workload workload_of_trace(const struct plan *plan, double seconds);

/* Items that change in turn, `rate` times a second in all, and never to the same value twice. */
struct workload workload_of_counters(int items, double rate, double seconds);
/* The number of the change that set a counter to this value; negative for a first value. */
long workload_counter_change(const struct value *value);

static inline const struct followed_item *workload_item(const struct workload *workload,
                                                        size_t item)
{
	return &g_array_index(workload->items, struct followed_item, item);
}
