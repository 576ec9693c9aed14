/* Which holder each item has, and whether that holds it. */
#pragma once

#include "source/holder.h"
#include "source/state.h"

/* The last to publish an item is its holder, whether or not its mode makes it hold the item. */
struct holder {
	struct source *source;
	const struct holder_kind *kind; /* NULL once it is closed */
	void *owner;
	uint64_t key; /* these two are as holder_reopen() has them; or 0 and NEVER */
	nanos opened_at;
	uint64_t identity; /* or 0 */
	uint64_t connection;
	uint64_t serial; /* one that was opened later has a higher one */
	enum hold_mode mode;
	LIST_HEAD(, source_item) items;
	int held_count;       /* of those */
	struct table streams; /* of items that others have published in between */
	LIST_ENTRY(holder) among_all;
	LIST_ENTRY(holder) among_interrupted; /* while it has `streams` */

	struct heap_entry timer; /* once it is closed, for its items to lapse */

	/* A pass over its items, which runs in slices, applies a new mode, or its end. */
	struct job pass;
	struct source_item *next_in_pass;
	bool is_settling; /* the pass applies the mode */
	bool is_lapsing;
	bool is_unsettled; /* the store has kept a pass from applying the mode to every item */
	GError *refusal;   /* why, until the publisher has heard; or NULL */
	uint64_t outcomes; /* the store's, when that pass began */
};

/* All of a source's holders. */
struct holds {
	enum hold_mode first_mode;
	uint64_t last_serial;
	LIST_HEAD(, holder) all;
	LIST_HEAD(, holder) interrupted; /* those that have `streams` */
	size_t interrupted_streams;
	size_t settling; /* holders */
	struct heap timers;
	GHashTable *closed; /* those with a timer and a key, by that */
};

struct holds *holds_new(bool only_explicit);
/* Every holder must have been closed. */
void holds_free(struct holds *holds);

/* Most publishes change nothing about the hold, and need no hold_take(). */
static inline bool hold_is_up_to_date(const struct source_item *item, const struct holder *holder)
{
	return item->holder == holder && item->source->node->now <= item->streams_at;
}

/* Whether the same publisher has published the item on a later connection. */
bool hold_is_superseded(const struct source_item *item, const struct holder *holder);

/* The holder, which may be NULL, is about to publish the item. */
void hold_take(struct source_item *item, struct holder *holder);

/* Whether the holder, which may be NULL, would hold the item if it published it now. */
bool hold_would_take(const struct source_item *item, const struct holder *holder);

/* Whether its holder's mode calls for it to be held. */
bool hold_is_due(const struct source_item *item);

/* Whether its mode makes it hold an item that it has been publishing for so long. */
bool hold_would_cover(const struct holder *holder, nanos span);
/* It is about to restore an item that it published for `span`, starting `age` ago. */
void hold_resume(struct source_item *item, struct holder *holder, nanos span, nanos age);

/* The item is about to be deleted. `deleter` may be NULL. */
void hold_end(struct source_item *item, const struct holder *deleter);

/* Takes the item from a holder that is closed, which is to be freed once it has none. */
void hold_detach(struct source_item *item);
void holder_cancel_lapse(struct holder *holder);
void holder_stop_settling(struct holder *holder);
void holder_free(struct holder *holder);
