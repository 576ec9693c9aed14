/*
 * A publisher's connection, whatever protocol it speaks. It holds the items that it feeds: if it
 * ends without releasing them, they go NaN, unless someone has published them since.
 */
#pragma once

#include "source/source.h"

struct holder;

enum hold_mode {
	HOLD_NOTHING,
	HOLD_STREAMED, /* items that it has published for longer than --stale-after */
	HOLD_ALL,
};

struct holder_kind {
	/*
	 * Another connection has published or deleted an item that this holder published last. Only
	 * a holder with an identity is told. The hook must not call back into the node.
	 */
	void (*unheld)(void *owner, struct span item);
};

/* A new holder holds what it streams, unless the source takes only explicit holds. */
struct holder *holder_open(struct source *source, const struct holder_kind *kind, void *owner);
/*
 * As holder_open(), for a connection that may have been here before by another route. If a closed
 * holder has the same key, which is not 0, and its items are not yet NaN, the connection gets that
 * holder back. Its own restores never undo what it has published since `opened_at`, a time since
 * 1970.
 */
struct holder *holder_reopen(struct source *source, uint64_t key, nanos opened_at,
                             const struct holder_kind *kind, void *owner);

/* The connection has ended. The source frees the holder, and calls its owner no more. */
void holder_close(struct holder *holder);
/*
 * As holder_close(), but the publisher has been silent since `heard_at`, so its items lapse sooner.
 */
void holder_close_silent(struct holder *holder, nanos heard_at);

/*
 * The mode also applies to the items that the holder has published so far, so HOLD_NOTHING releases
 * them. Any other mode may fail with a JOURNAL_ERROR. After JOURNAL_WAIT, call again once no
 * holders are settling or, if none were, after the store's next outcome.
 */
bool holder_set_mode(struct holder *holder, enum hold_mode mode, GError **error);
/* Whether a job is still applying some holder's new mode to its items. */
bool holders_are_settling(const struct source *source);
/* Finishes those jobs at once, for a source that is about to stop. */
void holders_finish_settling(struct source *source);

/*
 * Names a publisher that restores its items after a reconnection. `identity` is not 0, and is the
 * same on each of its connections. `connection` is higher for a later one. From now on the holder
 * is told of each item that it loses.
 */
void holder_identify(struct holder *holder, uint64_t identity, uint64_t connection);

/*
 * The holders that name one account may together have created only `most` of the source's items.
 * With a NULL account there is no limit, as at the start.
 */
void holder_limit_items(struct holder *holder, const char *account, uint32_t most);

bool holder_holds_any(const struct holder *holder);

/* These timers make the items of closed holders lapse. */
nanos holders_deadline(const struct source *source);
void holders_run_timers(struct source *source);
