/* What the rest of source/ asks the journal and tells it. These all need the source to have one. */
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
/*
 * As above, for the item's becoming held by its last publisher, which may also restore its value.
 */
bool journal_admit_hold(struct source_item *item, GError **error);

/* Call this after the item has been published, has lapsed, or has been held or released. */
void journal_note(struct source_item *item, bool has_changed);
/* Call this after source_write() has made the writes, ignored them or had them refused. */
void journal_note_writes(struct source *source, const struct write *writes, size_t count);
/* Stores all that is to be kept of the item as it is now, and ends its checks. */
void journal_finalize(struct source_item *item);

nanos journal_deadline(const struct journal *journal);
void journal_run_timers(struct journal *journal);
void journal_free(struct journal *journal);
