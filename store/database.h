/* A store's SQLite file. docs/store.md gives its format. */
#pragma once

#include "common/error.h"
#include "source/journal/batch.h"

struct database;

/*
 * Locks the folder, and opens the file in it or makes one. A file that is refused, here or by
 * database_read(), is left as it was.
 */
struct database *database_open(const char *folder, GError **error);
void database_close(struct database *database);

/* A random number, not 0, that was drawn when the file was made. */
uint64_t database_identity(const struct database *database);
/* The lineage that the file had when it was opened; 0 unless a replica has used it. */
uint64_t database_lineage(const struct database *database);

/* What these functions are given lasts only for the call. */
struct database_reader {
	void *context;
	bool (*take_record)(void *context, const struct record *record, GError **error);
	void (*take_deletion)(void *context, struct span name, nanos time);
	void (*take_history)(void *context, const char *key, const char *saved);
	bool (*take_claims)(void *context, const char *saved, GError **error);
};

/* Checks the whole file, and gives the reader all that it holds, in the order above. */
bool database_read(struct database *database, const struct database_reader *reader, GError **error);

/* Returns true once the batch is on disk. It sorts the batch's records. */
bool database_write(struct database *database, struct batch *batch, GError **error);

/* Merges all changes into the table of items, for people to read. A failure loses nothing. */
void database_merge_all(struct database *database);
