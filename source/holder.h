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

struct holder_kind {
	/*
	 * Another has published or deleted an item of its own. Only for a holder with an identity.
	 * It must not call back into the node.
	 */
	void (*unheld)(void *owner, struct span item);
};

/* It starts by holding what it streams, unless the source takes only explicit holds. */
struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner);
/*
 * The same for a connection that may have been here before, by another way. It gets back what the
 * holder with that key held, if that is closed and its items are not yet NaN. The key is not 0.
 * Whatever it has published since `opened_at`, a time since 1970, no restoration of its own undoes.
 */
struct holder *holder_reopen(struct source *source, uint64_t key, nanos opened_at,
                             const struct holder_kind *kind, void *owner);

/* The connection has ended. The source frees the holder, and calls its owner no more. */
void holder_close(struct holder *holder);
/* The same for one that has been silent since `heard_at`, whose items may go NaN sooner. */
void holder_close_silent(struct holder *holder, nanos heard_at);

/*
 * Applies to the items that it has published so far too, and so HOLD_NOTHING releases them. Any
 * other mode may fail with a JOURNAL_ERROR. After JOURNAL_WAIT, call again once no holders are
 * settling, or if none were, after the store's next outcome.
 */
bool holder_set_mode(struct holder *holder, enum hold_mode mode, GError **error);
bool holders_are_settling(const struct source *source);
/* For a source that is about to stop. */
void holders_finish_settling(struct source *source);

/*
 * For a publisher that restores its items after a reconnection. `identity` is not 0, and is the
 * same on each of its connections, of which a later one has a higher number. From now on it is told
 * of each item that it loses.
 */
void holder_identify(struct holder *holder, uint64_t identity, uint64_t connection);

bool holder_holds_any(const struct holder *holder);

/* The source's own timers, for the items of holders that are gone. */
nanos holders_deadline(const struct source *source);
void holders_run_timers(struct source *source);
