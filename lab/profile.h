/* How each item of a trace moves, so that a user can choose tolerances. */
#pragma once

#include "core/value/tolerance.h"
#include "query/estimator.h"
#include "traces/trace.h"

struct item_profile {
	uint64_t rows;
	uint64_t changes;
	struct value latest;
	double low; /* `low` and `high` are NAN until the item has had a number */
	double high;
	double largest_step;
	GTree *steps; /* private */
	struct profile_copy {
		struct value held;
		uint64_t updates; /* the first value included */
		struct estimator estimator;
		uint64_t estimates; /* the same, for a reader of estimate() */
	} * copies;                 /* what a client would hold, for each tolerance */
};

struct profile {
	struct tolerance *tolerances;
	size_t tolerance_count;
	size_t count;
	struct item_profile items[]; /* by index */
};

/*
 * Reads the trace to its end, or returns NULL at an error in it. The tolerances must be valid, and
 * end with NULL.
 */
struct profile *profile_new(struct trace *trace, const char *const *tolerances, GError **error);
void profile_free(struct profile *profile);

/* The size that a `share` of the item's steps do not exceed, to two digits; 0 if it has none. */
double profile_step(const struct item_profile *item, double share);
