/* Counts the situations that are easy to get wrong, to show that random tests do reach them. */
#pragma once

#include "tests/overlay/overlay.h"

struct coverage {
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

/* Adds to the counts from now on. This takes the overlay's hooks and its context. */
void coverage_start(struct overlay *overlay, struct coverage *coverage);
/* Adds what the nodes have counted themselves, and gives the hooks up. */
void coverage_stop(struct overlay *overlay);
