/*
 * Some events concern every copy: a provider is lost or doubted, or the membership begins or ends.
 * They are only recorded at first. A walk then refreshes the copies in slices, and whatever uses a
 * copy before the walk gets there refreshes it itself.
 *
 * Dependents hear of a doubt as the walk reaches each item. Until then heartbeats carry it, as a
 * lag of the whole link.
 */
#pragma once

#include "common/table.h"
#include "core/state/work.h"

struct repository;

/* Each time is the start of the earliest doubt that dependents have yet to hear of, or NEVER. */
struct refresh {
	struct job job;
	struct table_walk walk;
	bool is_walking;
	bool owes_walk;      /* an event came during this walk, so another must follow */
	nanos doubt_of_walk; /* which this walk is passing on */
	nanos doubt_of_next; /* which the next walk will */
	bool withholds_doubts;
	nanos withheld_doubt;
};

void refresh_init(struct refresh *refresh);

/* Call after such an event. `doubt` is the time from which it leaves copies in doubt, or NEVER. */
void refresh_start(struct repository *repository, nanos doubt);

/*
 * A node that is cut off doubts everything, and may soon vouch for it all again. So it leaves the
 * doubts of whole providers to heartbeats, and the break costs its links only what has changed.
 */
void refresh_withhold_doubts(struct repository *repository);
/* The providers that are still doubted must have been marked as changed. */
void refresh_release_doubts(struct repository *repository);
