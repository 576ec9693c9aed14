/* What the rest of source/ asks the journal and tells it. Call none of it without one. */
#pragma once

#include "source/journal/journal.h"
#include "source/publish.h"
#include "source/state.h"

/*
 * Whether a change may be made now. If not, the store is told what it must write first, and the
 * error is a JOURNAL_ERROR. `holder` may be NULL. An item that is to get a value must exist, but
 * need not have been published, and its write must have it as `item`.
 */
bool journal_admit_publish(struct source_item *item, const struct holder *holder,
                           const struct value *value, nanos own_time, GError **error);
bool journal_admit_writes(struct source *source, const struct holder *holder,
                          const struct write *writes, size_t count, GError **error);
/* The item is to be held by the last who published it, who may also put its value back. */
bool journal_admit_hold(struct source_item *item, GError **error);

/* After the item has been published, has lapsed, or has been held or released. */
void journal_note(struct source_item *item, bool has_changed);
/* After writes that were admitted have been made, and after any have been ignored or refused. */
void journal_note_writes(struct source *source, const struct write *writes, size_t count);
/* Stores all that is to be kept of the item as it is now, and ends its checks. */
void journal_finalize(struct source_item *item);

nanos journal_deadline(const struct journal *journal);
void journal_run_timers(struct journal *journal);
void journal_free(struct journal *journal);
