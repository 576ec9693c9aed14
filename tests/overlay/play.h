/* One seeded random life of an overlay, with everything that must hold checked along the way. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The situations that are easy to get wrong, counted to show that plays do reach them. */
struct traps {
	uint64_t replaced_while_waiting;
	uint64_t outdated_answer; /* to a request that has been followed by another */
	uint64_t older_from_new_provider;
	uint64_t resync;
	uint64_t larger_tag_kept; /* sent although its sender had a newer value */
	uint64_t silence_doubted;
	uint64_t moves;
	uint64_t repairs;
	uint64_t links_mended;
	uint64_t dismissals;

	/* With several sources. */
	uint64_t sources_joined;
	uint64_t sources_restarted;
	uint64_t sources_retired;

	/* With feeds. */
	uint64_t lapsed;
	uint64_t fell_silent;
	uint64_t restored;
	uint64_t restore_refused;
	uint64_t late;
	uint64_t deleted;
	uint64_t forgotten;
};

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
char *play(struct play_rules rules, struct traps *traps);

/*
 * Plays so many seeds, and fails on any violation. SEEDS=10000 plays more, and FIRST_SEED=N starts
 * at the one that failed.
 */
struct traps play_all(struct play_rules rules, uint32_t default_seeds);
