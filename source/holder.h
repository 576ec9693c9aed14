/*
 * A publisher's connection, whatever protocol it speaks. It holds the items that it feeds: if it
 * ends without releasing them, they go NaN, unless someone has published them since.
 */
#pragma once

#include "source/source.h"

struct holder;

enum hold_mode {
	HOLD_NOTHING,
	HOLD_STREAMED, /* what it has published again over a span of more than --stale-after */
	HOLD_ALL,
};

/* These are called from within the source. Either may be NULL if it is not asked for below. */
struct holder_kind {
	/* Another has published or deleted an item of its own. Must not call back into the node. */
	void (*unheld)(void *owner, struct span item);
	/* Its pings have stopped. Must call holder_close(), or holder_hear() to excuse that. */
	void (*silent)(void *owner);
};

/* It starts by holding what it streams, unless the source takes only explicit holds. */
struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner);
/* The connection has ended. The source frees the holder, and calls its owner no more. */
void holder_close(struct holder *holder);

/*
 * Applies to the items that it has published so far too, and so HOLD_NOTHING releases them. Any
 * other mode may fail with a JOURNAL_ERROR.
 */
bool holder_set_mode(struct holder *holder, enum hold_mode mode, GError **error);

/*
 * For a publisher that restores its items after a reconnection. `identity` is not 0, and is the
 * same on each of its connections. From now on it is told of each item that it loses.
 */
void holder_identify(struct holder *holder, uint64_t identity);

/* From now on its silence ends it, if it holds anything. Returns how often it must be heard. */
nanos holder_expect_pings(struct holder *holder);
void holder_hear(struct holder *holder);

/* The source's own timers, for silent holders and for the items of those that are gone. */
nanos holders_deadline(const struct source *source);
void holders_run_timers(struct source *source);
