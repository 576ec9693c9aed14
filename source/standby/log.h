/*
 * What a leader tells its standbys: the effects of writes and timers, in their order. A standby
 * makes no decision of its own, so it cannot come to differ. source/standby/playback.h reads this.
 *
 * The log goes out in segments, each of which is whole instants and can be read by itself.
 */
#pragma once

#include "base/buffer.h"
#include "source/state.h"

/* An entry is its kind and then these fields, as core/protocol/wire.h writes them. */
enum entry_kind {
	/* These two apply to the entries that follow. Each segment starts with no holder. */
	ENTRY_CLOCK,  /* since 1970 */
	ENTRY_HOLDER, /* whether the items are held; then the holder's key and its identity */

	ENTRY_SAMPLE,   /* name, value, own time, the source's sequence as a step from the last */
	ENTRY_STATE,    /* name, value or nothing if lapsed, sequence, the rest of a past_value */
	ENTRY_HOLD,     /* name */
	ENTRY_REMOVAL,  /* name */
	ENTRY_DELETION, /* name, time: for source/deletions.h */
	ENTRY_BEGIN_INSTANT,
	ENTRY_END_INSTANT,
	ENTRY_HISTORY, /* key, and what was saved or nothing: see query/history.h */
};

/* A log with only its `source` set is an empty segment. */
struct log {
	const struct source *source;
	struct buffer bytes;
	/* The state that the entries so far have set, so that later entries need not repeat it. */
	nanos clock;
	uint64_t holder; /* its serial, or 0 */
	uint64_t sequence;
};

static inline bool log_is_empty(const struct log *log)
{
	return buffer_length(&log->bytes) == 0;
}

static inline struct span log_segment(const struct log *log)
{
	return (struct span){log->bytes.start, buffer_length(&log->bytes)};
}

/* Starts the next segment. */
void log_reset(struct log *log);

/* Each change is logged before it is made, so that no output can show it sooner. */
void log_sample(struct log *log, const struct source_item *item, const struct value *value,
                nanos own_time);
/* The item is about to get this reading, as no sample. Its other fields are logged as they are. */
void log_state(struct log *log, const struct source_item *item, const struct reading *reading);
/* `kind` is ENTRY_HOLD or ENTRY_REMOVAL. */
void log_item(struct log *log, enum entry_kind kind, const struct source_item *item);
void log_deletion(struct log *log, struct span name, nanos time);
void log_instant(struct log *log, enum entry_kind edge);
/* `saved` is NULL if the history is lost. */
void log_history(struct log *log, const char *key, const char *saved);
