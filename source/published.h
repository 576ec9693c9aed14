/*
 * The life of a published item. Every change to one passes through here: its first appearance, each
 * value, going NaN for want of a publisher, being held or released, and its deletion.
 */
#pragma once

#include "core/state/memory.h"
#include "source/state.h"

/* A value that was published some time ago. The times are since 1970. */
struct past_value {
	struct value value;
	nanos time;         /* as readers get it */
	nanos published_at; /* when a source last took it, repeats included */
	nanos own_time;     /* the latest that a publisher gave for the item, or 0 */
	bool is_undated;    /* as in struct source_item; only for published_copy() */
};

/* The changes between these two calls are one instant, for expressions here and at standbys. */
void source_begin_instant(struct source *source);
void source_end_instant(struct source *source);

/* Remembers a deletion, whether or not there was such an item. */
void source_note_deletion(struct source *source, struct span name, nanos time);

/* Whether this source owns the name. If not, the error names the owner. */
bool source_owns(const struct source *source, struct span name, GError **error);

/* Sets the error for a write to an expression or a definition, and returns false. */
bool source_refuse_computed(struct span name, GError **error);

/* Fails for a name that the source computes, or does not own. */
bool published_check_name(const struct source *source, struct span name, GError **error);

/* Finds or makes the item for a name that can be published. That does not yet make it known. */
struct source_item *published_obtain(struct source *source, struct span name, GError **error);

/* Whether there is memory to give an item the value. `item` is NULL if it has yet to be made. */
bool published_has_room(const struct source *source, const struct source_item *item,
                        const struct value *value, enum memory_purpose purpose, GError **error);

/* Makes the name known, so that patterns match it. The caller gives it a value at once. */
void published_add(struct source_item *item);

/* Takes a new sample. `own_time` is 0 if the publisher gave none. */
void published_take(struct source_item *item, const struct value *value, nanos own_time);

/* Puts a value back. Windows do not sample it, and its expiry counts from `published_at`. */
void published_bring_back(struct source_item *item, const struct past_value *past);

/*
 * Brings back an item whose value is lost. It has been NaN since `past->time`, or since now if that
 * is 0.
 */
void published_bring_back_lapsed(struct source_item *item, const struct past_value *past);

/* Makes a standby's item just as the leader's is. */
void published_copy(struct source_item *item, const struct past_value *past, uint64_t sequence,
                    bool has_lapsed);

/* Makes the item NaN, because it has expired or its holder is gone. */
void published_lapse(struct source_item *item);

/* If a publish makes the item held, call this before published_take(). */
void published_set_held(struct source_item *item, bool is_held);

/* Deletes the item, which is freed once nothing follows it. */
void published_remove(struct source_item *item);
