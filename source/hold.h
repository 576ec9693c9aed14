/* Keeps track of each item's holder, and of whether that holds the item. */
#pragma once

#include "source/holder.h"
#include "source/state.h"

/* The last connection to publish an item is its holder, even if its mode does not hold the item. */
struct holder {
	struct source *source;
	const struct holder_kind *kind; /* NULL once it is closed */
	void *owner;
	uint64_t key;      /* as given to holder_reopen(); or 0 */
	nanos opened_at;   /* likewise; or NEVER */
	uint64_t identity; /* or 0 */
	uint64_t connection;
	uint64_t serial; /* higher for a holder that was opened later */
	enum hold_mode mode;
	struct account *account; /* these two are as given to holder_limit_items() */
	uint32_t most_items;
	LIST_HEAD(, source_item) items;
	int held_count;       /* how many of `items` it holds */
	struct table streams; /* see source/interrupted_streams.h */
	LIST_ENTRY(holder) among_all;
	LIST_ENTRY(holder) among_interrupted; /* while it has `streams` */

	struct heap_entry timer; /* once it is closed: when its items lapse */

	/* A job that visits each of its items, to apply a new mode or the holder's end. */
	struct job pass;
	struct source_item *next_in_pass;
	bool is_settling; /* the pass applies the mode */
	bool is_lapsing;
	/* The store has kept a pass from applying the mode to every item. */
	bool is_unsettled;
	GError *refusal;   /* the store's error, until the publisher has heard it; or NULL */
	uint64_t outcomes; /* journal_outcomes() when that pass began */
};

/* All of a source's holders. */
struct holds {
	enum hold_mode first_mode;
	uint64_t last_serial;
	LIST_HEAD(, holder) all;
	LIST_HEAD(, holder) interrupted; /* the holders that have `streams` */
	size_t interrupted_streams;
	size_t settling; /* how many holders are settling */
	struct heap timers;
	GHashTable *closed; /* the closed holders that can be reopened, by key */
};

struct holds *holds_new(bool only_explicit);
/* Every holder must have been closed. */
void holds_free(struct holds *holds);

/* Whether a publish would change nothing about the hold. If so, it needs no hold_take(). */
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

/* Whether the mode of the item's holder calls for the item to be held. */
bool hold_is_due(const struct source_item *item);

/* Whether the holder's mode makes it hold an item that it has been publishing for `span`. */
bool hold_would_cover(const struct holder *holder, nanos span);
/* The holder is about to restore an item that it published for `span`, starting `age` ago. */
void hold_resume(struct source_item *item, struct holder *holder, nanos span, nanos age);

/* The item is about to be deleted. `deleter` may be NULL. */
void hold_end(struct source_item *item, const struct holder *deleter);

/* Takes the item from its holder. The caller frees a closed holder that is left with no items. */
void hold_detach(struct source_item *item);
void holder_cancel_lapse(struct holder *holder);
void holder_stop_settling(struct holder *holder);
void holder_free(struct holder *holder);
