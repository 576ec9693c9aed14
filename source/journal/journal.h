/*
 * Decides what a source's store must write, and when. It does no I/O: whoever drives it takes a
 * batch, puts it on disk, and says how that went.
 *
 * Writing every value would cost the source its speed. So the store is told once that an item is
 * changing, and gets its value when it has gone quiet. An item whose record has no value comes back
 * as NaN. The first change of a quiet item is put off until that record is on disk, so no publisher
 * or reader learns of a change that a crash could undo.
 */
#pragma once

#include "source/journal/batch.h"
#include "source/source.h"

struct journal;

/* A change that needs the store fails with one of these, and has done nothing. */
#define JOURNAL_ERROR g_quark_from_static_string("nearcast-journal")
enum journal_error {
	JOURNAL_WAIT,   /* try it again once journal_outcomes() has risen, or see derived_admit() */
	JOURNAL_FAILED, /* the store cannot be written at present */
};

/*
 * Call this after the rules and definitions, and before any publish. The source owns the journal.
 */
struct journal *journal_new(struct source *source);

/* Give the journal all that the store holds, in this order. Deletions come oldest first. */
bool journal_load_record(struct journal *journal, const struct record *record, GError **error);
void journal_load_deletion(struct journal *journal, struct span name, nanos time);
void journal_load_history(struct journal *journal, const char *key, const char *saved);
/* Only a store that a replica has used has a lineage. */
void journal_load_lineage(struct journal *journal, uint64_t lineage);

/*
 * `identity` is not 0, and tells this store from any other. The batch that follows must be on disk
 * before the source serves anyone.
 */
void journal_start(struct journal *journal, uint64_t identity);
/* The next batch then has all that a clean stop keeps. No batch may be out at the call. */
void journal_stop(struct journal *journal);

/* Replaces the stored claims. See federation_restore(). */
void journal_store_claims(struct journal *journal, const char *claims);

/* Lends the next batch, or returns NULL. journal_committed() or journal_failed() must follow. */
struct batch *journal_next_batch(struct journal *journal);
void journal_committed(struct journal *journal);
/* The batch comes again later. Until then, changes that need the store fail with the cause. */
void journal_failed(struct journal *journal, const char *cause);

/* How many batches have been committed or have failed. */
uint64_t journal_outcomes(const struct source *source);
