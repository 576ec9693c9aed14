/* Opens the file, checks what it is, and closes it. */
#include "store/database_state.h"
#include "store/folder.h"
#include "store/lock.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x6e656172 /* "near" */
#define FORMAT 1

/* With the only connection to the file, SQLite needs no shared memory and takes its locks once. */
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE;"
			       "PRAGMA synchronous = FULL;"
			       "PRAGMA temp_store = MEMORY;"
			       "PRAGMA journal_size_limit = 16777216;"
			       "PRAGMA cell_size_check = ON;";

// clang-format off
static const char schema[] =
	"BEGIN;"
	"PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";"
	"PRAGMA user_version = " G_STRINGIFY(FORMAT) ";"
	"CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, value TEXT, time INTEGER,"
	" published_at INTEGER, own_time INTEGER, checksum INTEGER);"
	"CREATE TABLE changes (id INTEGER PRIMARY KEY, part INTEGER, records BLOB, checksum INTEGER);"
	"CREATE INDEX changes_by_part ON changes (part);"
	"CREATE TABLE histories (key TEXT, saved TEXT, checksum INTEGER);"
	"CREATE TABLE deletions (id INTEGER PRIMARY KEY, name TEXT, time INTEGER, checksum INTEGER);"
	"CREATE TABLE claims (id INTEGER PRIMARY KEY, saved TEXT, checksum INTEGER);"
	"CREATE TABLE store (identity INTEGER, commits INTEGER);"
	"INSERT INTO store VALUES (random() | 1, 0);"
	"COMMIT;";
// clang-format on

static const char *const statement_texts[STATEMENTS] = {
	[BEGIN] = "BEGIN",
	[PUT_ITEM] = "REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?)",
	[ERASE_ITEM] = "DELETE FROM items WHERE id = ?",
	[PUT_CHANGES] = "INSERT INTO changes VALUES (NULL, ?, ?, ?)",
	[NEXT_PART] = "SELECT part FROM changes WHERE part > ? ORDER BY part LIMIT 1",
	[GET_CHANGES] = "SELECT records, checksum FROM changes WHERE part = ? ORDER BY id DESC",
	[ERASE_CHANGES] = "DELETE FROM changes WHERE part = ?",
	[PUT_DELETION] = "INSERT INTO deletions VALUES (NULL, ?, ?, ?)",
	[TRIM_DELETIONS] = "DELETE FROM deletions WHERE id <= last_insert_rowid() - ?",
	[ERASE_HISTORIES] = "DELETE FROM histories",
	[PUT_HISTORY] = "INSERT INTO histories VALUES (?, ?, ?)",
	[PUT_CLAIMS] = "REPLACE INTO claims VALUES (1, ?, ?)",
	[COUNT] = "UPDATE store SET commits = ?",
	[COMMIT] = "COMMIT",
};

bool database_refuse(const struct database *database, const char *cause, GError **error)
{
	return error_set(error,
	                 "the store %s is damaged (%s), and has been left as it is; to start with "
	                 "no items, move the folder %s away",
	                 database->path, cause, database->folder);
}

/* SQLite's words for a failed system call are only "disk I/O error". */
static const char *last_cause(const struct database *database)
{
	int code = sqlite3_errcode(database->sqlite);
	int cause = sqlite3_system_errno(database->sqlite);

	if (code == SQLITE_FULL)
		return g_strerror(ENOSPC);
	if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
		return g_strerror(cause);
	return sqlite3_errmsg(database->sqlite);
}

bool database_explain(const struct database *database, GError **error)
{
	int code = sqlite3_errcode(database->sqlite);

	/* These statements are valid, so SQLITE_ERROR means that a table has been altered. */
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
		return database_refuse(database, last_cause(database), error);
	if (code == SQLITE_BUSY)
		return error_set(error, "the store %s is in use by another program",
		                 database->path);
	return error_set(error, "cannot write to the store %s: %s", database->path,
	                 last_cause(database));
}

bool database_execute(struct database *database, const char *text, GError **error)
{
	return sqlite3_exec(database->sqlite, text, NULL, NULL, NULL) == SQLITE_OK ||
	       database_explain(database, error);
}

bool database_run(struct database *database, enum statement statement, GError **error)
{
	bool is_done = sqlite3_step(database->statements[statement]) == SQLITE_DONE ||
	               database_explain(database, error);

	sqlite3_reset(database->statements[statement]);
	return is_done;
}

sqlite3_stmt *database_prepare(struct database *database, const char *text, GError **error)
{
	sqlite3_stmt *statement = NULL;

	if (sqlite3_prepare_v2(database->sqlite, text, -1, &statement, NULL) != SQLITE_OK)
		database_explain(database, error);
	return statement;
}

sqlite3_stmt *database_ask(struct database *database, const char *text, GError **error)
{
	g_autoptr(sqlite3_stmt) query = database_prepare(database, text, error);
	int step = query ? sqlite3_step(query) : SQLITE_ERROR;

	if (step == SQLITE_DONE)
		database_refuse(database, "a row is missing", error);
	else if (query && step != SQLITE_ROW)
		database_explain(database, error);
	return step == SQLITE_ROW ? g_steal_pointer(&query) : NULL;
}

static bool ask_integer(struct database *database, const char *text, int64_t *answer,
                        GError **error)
{
	g_autoptr(sqlite3_stmt) query = database_ask(database, text, error);

	*answer = query ? sqlite3_column_int64(query, 0) : 0;
	return query;
}

/* SQLite would let anyone read a file that it made. It gives a new log the mode of the file. */
static bool open_file(struct database *database, GError **error)
{
	g_autofree char *log = g_strconcat(database->path, "-wal", NULL);
	struct stat status;

	folder_keep_private(log);
	if (stat(database->path, &status) != 0 && errno == ENOENT &&
	    !lock_reset_commits(database->lock, 0))
		return error_set(error, "cannot write to the store in %s: %s", database->folder,
		                 g_strerror(errno));
	int file = folder_open_private(database->path, error);

	if (file < 0)
		return false;
	bool is_empty = lseek(file, 0, SEEK_END) == 0;

	close(file);
	/* SQLite would take an empty file for a new one, and delete its log. */
	if (is_empty && lock_noted_commits(database->lock) > 0)
		return database_refuse(database, "the file is empty", error);
	if (sqlite3_open_v2(database->path, &database->sqlite,
	                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		return database_explain(database, error);
	sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	return database_execute(database, settings, error);
}

static bool check_format(struct database *database, bool *is_new, GError **error)
{
	int64_t application, format, tables;

	if (!ask_integer(database, "PRAGMA application_id", &application, error) ||
	    !ask_integer(database, "PRAGMA user_version", &format, error))
		return false;
	if (application == APPLICATION_ID && format > FORMAT)
		return error_set(error,
		                 "the store %s is of format %" G_GINT64_FORMAT ", which is newer "
		                 "than this release's format %d; upgrade nearcast, or give another "
		                 "--data",
		                 database->path, format, FORMAT);
	if (!ask_integer(database, "SELECT count(*) FROM sqlite_schema", &tables, error))
		return false;
	*is_new = !application && !format && !tables;
	return *is_new || (application == APPLICATION_ID && format == FORMAT) ||
	       database_refuse(database, "it is not a file that nearcast wrote", error);
}

static bool read_lineage(struct database *database, GError **error)
{
	int64_t is_replica;

	return ask_integer(database, "SELECT count(*) FROM sqlite_schema WHERE name = 'replica'",
	                   &is_replica, error) &&
	       (!is_replica ||
	        ask_integer(database, "SELECT lineage FROM replica", &database->lineage, error));
}

static bool set_up(struct database *database, GError **error)
{
	bool is_new = false;

	if (!open_file(database, error) || !check_format(database, &is_new, error))
		return false;
	if (!is_new &&
	    !ask_integer(database, "SELECT commits FROM store", &database->commits, error))
		return false;
	if ((uint64_t)database->commits < lock_noted_commits(database->lock))
		return database_refuse(database, "its latest writes are missing", error);
	if (!database_execute(database, "PRAGMA journal_mode = WAL", error) ||
	    (is_new && !database_execute(database, schema, error)) ||
	    !ask_integer(database, "SELECT identity | 1 FROM store", &database->identity, error) ||
	    !read_lineage(database, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(statement_texts); i++) {
		database->statements[i] = database_prepare(database, statement_texts[i], error);
		if (!database->statements[i])
			return false;
	}
	return true;
}

struct database *database_open(const char *folder, GError **error)
{
	int lock = lock_take(folder, error);

	if (lock < 0)
		return NULL;
	struct database *database = g_new0(struct database, 1);

	database->lock = lock;
	/* SQLite would read a relative path that starts with "file:" as a URI. */
	database->folder = g_canonicalize_filename(folder, NULL);
	database->path = g_build_filename(database->folder, "store.sqlite", NULL);
	if (!set_up(database, error))
		g_clear_pointer(&database, database_close);
	return database;
}

/* Once the log is merged into it, the file is whole by itself, and a copy may take its place. */
static void merge_log(struct database *database)
{
	if (sqlite3_wal_checkpoint_v2(database->sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
	                              NULL) != SQLITE_OK)
		return;
	sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	lock_reset_commits(database->lock, database->commits > 0);
}

void database_close(struct database *database)
{
	for (size_t i = 0; i < G_N_ELEMENTS(database->statements); i++)
		sqlite3_finalize(database->statements[i]);
	if (database->is_sound)
		merge_log(database);
	sqlite3_close(database->sqlite);
	close(database->lock);
	g_free(database->folder);
	g_free(database->path);
	g_free(database);
}

uint64_t database_identity(const struct database *database)
{
	return (uint64_t)database->identity;
}

uint64_t database_lineage(const struct database *database)
{
	return (uint64_t)database->lineage;
}
