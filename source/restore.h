/*
 * A publisher that has connected again sends what it holds. Each value comes back with its original
 * times and as no new sample, unless that would undo a later publish or deletion.
 */
#pragma once

#include "source/holder.h"

/* The times are since 1970, by the source's clock. */
struct restoration {
	struct span name;
	struct value value;
	nanos time;         /* as readers get it */
	nanos published_at; /* when it was last published, repeats included */
	nanos first_at;     /* when this publisher first published the item */
	nanos own_time;     /* or 0 */
	/*
	 * The source_history() of the source that confirmed the value. If none did, this is 0 and
	 * the times are estimates.
	 */
	uint64_t history;
};

/* The source's clock, since 1970. */
nanos source_time(const struct source *source);

/*
 * A number from 1 to INT64_MAX that stays the same, across restarts and takeovers, for as long as
 * the source knows every name that it has confirmed.
 */
uint64_t source_history(const struct source *source);

/* Call this before holder_restore(). It fails with a JOURNAL_ERROR as any write may. */
bool holder_may_restore(const struct holder *holder, const struct restoration *restorations,
                        size_t count, GError **error);

/*
 * Restores the values that it can, as one instant, and returns how many. The holder, which must
 * have an identity, is told of each of the others as of any item that it loses.
 */
size_t holder_restore(struct holder *holder, const struct restoration *restorations, size_t count);
