/* One seeded random life of an overlay, with everything that must hold checked along the way. */
#pragma once

#include "tests/overlay/coverage.h"

struct play_rules {
	uint32_t seed; /* its low bits choose the tagging and the layout */
	bool is_sliced;
	bool has_breaks; /* links are often reset, or cut for a while */
	bool has_thin_uplinks;
	bool has_faults;
	bool has_several_sources; /* which also join, and are retired */
	bool has_feeds;           /* publishers that hold items, publish batches, delete and die */
	bool is_calm;             /* not even a link is choked, so nothing may go NaN by itself */
	bool has_tuple;           /* most clients follow one of all the items */
	bool has_naive_filter;
};

/* Returns the first violation, which the caller frees, or NULL. */
char *play(struct play_rules rules, struct coverage *coverage);

/*
 * Plays so many seeds, and fails on any violation. SEEDS=10000 plays more, and FIRST_SEED=N starts
 * at the one that failed.
 */
struct coverage play_all(struct play_rules rules, uint32_t default_seeds);
