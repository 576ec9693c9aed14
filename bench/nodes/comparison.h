/* Measures several entries in turn, and prints their figures with ratios to a baseline. */
#pragma once

#include "bench/nodes/figure.h"

struct bench {
	const char *nearcast;
	const char *folder; /* see broker_start() */
	GPtrArray *peers;
	const struct recording *trace;
	int rounds;              /* 0 for each comparison's own */
	double seconds;          /* of publishing; 0 for each shape's own */
	const char *const *rows; /* the starts of the only labels to run; or NULL for all */
};

struct entry {
	const char *label;
	struct broker_plan plan;
	struct shape shape;
};

enum { MAX_ENTRIES = 16, MAX_FIGURES = 5 }; /* with the zeros that end each list */

struct comparison {
	const char *name;
	const char *summary;
	enum figure figures[MAX_FIGURES];
	/*
	 * The first entry is the baseline. If it is called "nearcast", each peer runs its shape
	 * too, and the best of them is the baseline.
	 */
	struct entry entries[MAX_ENTRIES];
};

/* Ends with one that has no name. */
extern const struct comparison comparisons[];

/* Returns false if nearcast failed a check. A peer that does is reported, and left out. */
bool comparison_run(const struct comparison *comparison, const struct bench *bench);
