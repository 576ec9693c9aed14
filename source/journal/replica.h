/* The journal of a replica, whose leader's changes are made before the store has heard of them. */
#pragma once

#include "source/journal/journal.h"
#include "source/state.h"

uint64_t journal_identity(const struct journal *journal);
/* Whether the store has held any item since the source started. */
bool journal_has_had_items(const struct journal *journal);
/* 0 if the source has never been a replica. */
uint64_t journal_lineage(const struct journal *journal);
void journal_set_lineage(struct journal *journal, uint64_t lineage);

/*
 * Call this after copying an item's state from the leader. The value is likely to stand, so it is
 * stored at once.
 */
void journal_note_copied(struct source_item *item);
void journal_note_deletion(struct journal *journal, struct span name, nanos time);

/* Once this batch is committed, no crash can bring back a value that has been replaced so far. */
uint64_t journal_urgent_batch(const struct journal *journal);
bool journal_has_committed(const struct journal *journal, uint64_t batch);
