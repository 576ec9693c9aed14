/* What the files that work on a database share. */
#pragma once

#include "store/database.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum statement {
	BEGIN,
	PUT_ITEM,
	ERASE_ITEM,
	PUT_CHANGES,
	NEXT_PART,
	GET_CHANGES,
	ERASE_CHANGES,
	PUT_DELETION,
	TRIM_DELETIONS,
	ERASE_HISTORIES,
	PUT_HISTORY,
	PUT_CLAIMS,
	COUNT,
	COMMIT,
	STATEMENTS,
};

struct database {
	char *folder;
	char *path;
	int lock;
	sqlite3 *sqlite;
	sqlite3_stmt *statements[STATEMENTS];
	int64_t identity;
	int64_t lineage;
	int64_t commits;
	int64_t merged_part; /* the part that was merged last */
	size_t unmerged;     /* the weight of changes since the last merge */
	bool is_sound;       /* all of it has been read, and found to be right */
};

/* Both set the error and return false: the first for damage, the second for SQLite's last error. */
bool database_refuse(const struct database *database, const char *cause, GError **error);
bool database_explain(const struct database *database, GError **error);

bool database_execute(struct database *database, const char *text, GError **error);
bool database_run(struct database *database, enum statement statement, GError **error);
sqlite3_stmt *database_prepare(struct database *database, const char *text, GError **error);
/* Returns the query at its first row, and the caller finalizes it. No row counts as damage. */
sqlite3_stmt *database_ask(struct database *database, const char *text, GError **error);
