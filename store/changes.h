/*
 * The records that have yet to reach the table of items. Writing one there costs a statement and,
 * when items change in no order, a whole page. So a commit only appends its records, in one row for
 * each part of the ids. A part's changes are later merged all together, and only each item's last.
 */
#pragma once

#include "store/database_state.h"

/* The rows of this many items fit in SQLite's cache, and take some 20 ms to write. */
enum { IDS_IN_PART = 16384 };

#define BEFORE_PARTS INT64_MIN
#define NO_PART INT64_MAX

static inline int64_t part_of(const struct record *record)
{
	return record->id / IDS_IN_PART;
}

/* The records must be of one part, and sorted by id. Only the last of each item is written. */
bool changes_append(struct database *database, const struct record *records, size_t count,
                    GError **error);

/* Moves on to the next part that has changes, or to NO_PART. */
bool changes_next_part(struct database *database, int64_t *part, GError **error);

/* Returns the last record of each changed item in the part, sorted by id. The caller frees them. */
struct batch *changes_read(struct database *database, int64_t part, GError **error);

bool changes_erase(struct database *database, int64_t part, GError **error);
