#include "store/database.h"

#include "store/folder.h"
#include "store/lock.h"

#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define APPLICATION_ID 0x6e656172 /* "near" */
#define FORMAT 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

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
	"CREATE TABLE histories (key TEXT, saved TEXT, checksum INTEGER);"
	"CREATE TABLE deletions (id INTEGER PRIMARY KEY, name TEXT, time INTEGER, checksum INTEGER);"
	"CREATE TABLE store (identity INTEGER, commits INTEGER);"
	"INSERT INTO store VALUES (random() | 1, 0);"
	"COMMIT;";
// clang-format on

enum statement {
	BEGIN,
	PUT_ITEM,
	ERASE_ITEM,
	PUT_DELETION,
	TRIM_DELETIONS,
	ERASE_HISTORIES,
	PUT_HISTORY,
	COUNT,
	COMMIT,
};

static const char *const statement_texts[] = {
	[BEGIN] = "BEGIN",
	[PUT_ITEM] = "REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?)",
	[ERASE_ITEM] = "DELETE FROM items WHERE id = ?",
	[PUT_DELETION] = "INSERT INTO deletions VALUES (NULL, ?, ?, ?)",
	[TRIM_DELETIONS] = "DELETE FROM deletions WHERE id <= last_insert_rowid() - ?",
	[ERASE_HISTORIES] = "DELETE FROM histories",
	[PUT_HISTORY] = "INSERT INTO histories VALUES (?, ?, ?)",
	[COUNT] = "UPDATE store SET commits = ?",
	[COMMIT] = "COMMIT",
};

struct database {
	char *folder;
	char *path;
	int lock;
	sqlite3 *sqlite;
	sqlite3_stmt *statements[G_N_ELEMENTS(statement_texts)];
	int64_t identity;
	int64_t commits;
	bool is_sound; /* all of it has been read, and found to be right */
};

static bool refuse_damaged(const struct database *database, const char *cause, GError **error)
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

/* Sets the error from SQLite's last. Returns false. */
static bool explain(const struct database *database, GError **error)
{
	int code = sqlite3_errcode(database->sqlite);

	/* A statement that is sound in itself can only fail for a table that is not as it was. */
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
		return refuse_damaged(database, last_cause(database), error);
	if (code == SQLITE_BUSY)
		return error_set(error, "the store %s is in use by another program",
		                 database->path);
	return error_set(error, "cannot write to the store %s: %s", database->path,
	                 last_cause(database));
}

static bool execute(struct database *database, const char *text, GError **error)
{
	return sqlite3_exec(database->sqlite, text, NULL, NULL, NULL) == SQLITE_OK ||
	       explain(database, error);
}

static sqlite3_stmt *prepare(struct database *database, const char *text, GError **error)
{
	sqlite3_stmt *statement = NULL;

	if (sqlite3_prepare_v2(database->sqlite, text, -1, &statement, NULL) != SQLITE_OK)
		explain(database, error);
	return statement;
}

/* Returns the query at its first row, which it must have. */
static sqlite3_stmt *ask(struct database *database, const char *text, GError **error)
{
	g_autoptr(sqlite3_stmt) query = prepare(database, text, error);
	int step = query ? sqlite3_step(query) : SQLITE_ERROR;

	if (step == SQLITE_DONE)
		refuse_damaged(database, "a row is missing", error);
	else if (query && step != SQLITE_ROW)
		explain(database, error);
	return step == SQLITE_ROW ? g_steal_pointer(&query) : NULL;
}

static bool ask_integer(struct database *database, const char *text, int64_t *answer,
                        GError **error)
{
	g_autoptr(sqlite3_stmt) query = ask(database, text, error);

	*answer = query ? sqlite3_column_int64(query, 0) : 0;
	return query;
}

/* SQLite would let anyone read a file that it made. It gives its log the mode of the file. */
static bool open_file(struct database *database, GError **error)
{
	struct stat status;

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
		return refuse_damaged(database, "the file is empty", error);
	if (sqlite3_open_v2(database->path, &database->sqlite,
	                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		return explain(database, error);
	sqlite3_db_config(database->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	return execute(database, settings, error);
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
	       refuse_damaged(database, "it is not a file that nearcast wrote", error);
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
		return refuse_damaged(database, "its latest writes are missing", error);
	if (!execute(database, "PRAGMA journal_mode = WAL", error) ||
	    (is_new && !execute(database, schema, error)) ||
	    !ask_integer(database, "SELECT identity | 1 FROM store", &database->identity, error))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(statement_texts); i++) {
		database->statements[i] = prepare(database, statement_texts[i], error);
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

/* SQLite checks the structure of its pages, but would not notice a changed digit. */
static uint64_t hash_texts(struct span first, struct span second, uint64_t seed)
{
	seed = XXH3_64bits_withSeed(first.bytes, first.length, seed);
	return XXH3_64bits_withSeed(second.bytes, second.length, seed);
}

static int32_t record_checksum(const struct record *record)
{
	const int64_t numbers[] = {GINT64_TO_LE(record->id), GINT64_TO_LE(record->time),
	                           GINT64_TO_LE(record->published_at),
	                           GINT64_TO_LE(record->own_time)};

	return (int32_t)hash_texts(record->name, record->value,
	                           XXH3_64bits(numbers, sizeof(numbers)));
}

static int32_t deletion_checksum(struct span name, nanos time)
{
	return (int32_t)hash_texts(name, span_of(""), (uint64_t)time);
}

static int32_t history_checksum(struct span key, struct span saved)
{
	return (int32_t)hash_texts(key, saved, 0);
}

/* NULL is an empty span, with NULL for its bytes. Any other ends in a NUL. */
static struct span column_span(sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);

	return (struct span){text, (size_t)sqlite3_column_bytes(row, column)};
}

typedef bool row_reader(const struct database *database, sqlite3_stmt *row,
                        const struct database_reader *reader, GError **error);

static bool read_item(const struct database *database, sqlite3_stmt *row,
                      const struct database_reader *reader, GError **error)
{
	struct record record = {
		.id = sqlite3_column_int64(row, 0),
		.name = column_span(row, 1),
		.value = column_span(row, 2),
		.time = sqlite3_column_int64(row, 3),
		.published_at = sqlite3_column_int64(row, 4),
		.own_time = sqlite3_column_int64(row, 5),
	};

	if (sqlite3_column_int64(row, 6) != record_checksum(&record))
		return refuse_damaged(database, "an item does not match its checksum", error);
	if (reader->take_record(reader->context, &record, error))
		return true;
	g_prefix_error(error, "cannot restore the items of %s: ", database->path);
	return false;
}

static bool read_deletion(const struct database *database, sqlite3_stmt *row,
                          const struct database_reader *reader, GError **error)
{
	struct span name = column_span(row, 1);
	nanos time = sqlite3_column_int64(row, 2);

	if (!name.bytes || sqlite3_column_int64(row, 3) != deletion_checksum(name, time))
		return refuse_damaged(database, "a deletion does not match its checksum", error);
	reader->take_deletion(reader->context, name, time);
	return true;
}

static bool read_history(const struct database *database, sqlite3_stmt *row,
                         const struct database_reader *reader, GError **error)
{
	struct span key = column_span(row, 0), saved = column_span(row, 1);

	if (!key.bytes || sqlite3_column_int64(row, 2) != history_checksum(key, saved))
		return refuse_damaged(database, "a window does not match its checksum", error);
	reader->take_history(reader->context, key.bytes, saved.bytes);
	return true;
}

static bool read_rows(struct database *database, const char *text, row_reader *read_row,
                      const struct database_reader *reader, GError **error)
{
	g_autoptr(sqlite3_stmt) query = prepare(database, text, error);
	int step;

	if (!query)
		return false;
	while ((step = sqlite3_step(query)) == SQLITE_ROW)
		if (!read_row(database, query, reader, error))
			return false;
	return step == SQLITE_DONE || explain(database, error);
}

static bool check_pages(struct database *database, GError **error)
{
	g_autoptr(sqlite3_stmt) verdict = ask(database, "PRAGMA quick_check(1)", error);

	return verdict && (span_equals(column_span(verdict, 0), span_of("ok")) ||
	                   refuse_damaged(database, "its pages do not fit together", error));
}

bool database_read(struct database *database, const struct database_reader *reader, GError **error)
{
	database->is_sound =
		check_pages(database, error) &&
		read_rows(database, "SELECT * FROM items", read_item, reader, error) &&
		read_rows(database, "SELECT * FROM deletions ORDER BY id", read_deletion, reader,
	                  error) &&
		read_rows(database, "SELECT * FROM histories", read_history, reader, error);
	return database->is_sound;
}

static bool run(struct database *database, enum statement statement, GError **error)
{
	bool is_done = sqlite3_step(database->statements[statement]) == SQLITE_DONE ||
	               explain(database, error);

	sqlite3_reset(database->statements[statement]);
	return is_done;
}

static void bind_span(sqlite3_stmt *statement, int place, struct span text)
{
	sqlite3_bind_text64(statement, place, text.length > 0 ? text.bytes : NULL, text.length,
	                    SQLITE_STATIC, SQLITE_UTF8);
}

static bool write_record(struct database *database, const struct record *record, GError **error)
{
	sqlite3_stmt *put = database->statements[PUT_ITEM];

	if (record->name.length == 0) {
		sqlite3_bind_int64(database->statements[ERASE_ITEM], 1, record->id);
		return run(database, ERASE_ITEM, error);
	}
	sqlite3_bind_int64(put, 1, record->id);
	bind_span(put, 2, record->name);
	bind_span(put, 3, record->value);
	sqlite3_bind_int64(put, 4, record->time);
	sqlite3_bind_int64(put, 5, record->published_at);
	sqlite3_bind_int64(put, 6, record->own_time);
	sqlite3_bind_int64(put, 7, record_checksum(record));
	return run(database, PUT_ITEM, error);
}

static bool write_deletions(struct database *database, const struct batch *batch, GError **error)
{
	sqlite3_stmt *put = database->statements[PUT_DELETION];
	guint count = batch->deletions->len;

	for (guint i = count - MIN(count, STORED_DELETIONS); i < count; i++) {
		const struct deletion_record *deletion = batch_deletion(batch, i);

		bind_span(put, 1, deletion->name);
		sqlite3_bind_int64(put, 2, deletion->time);
		sqlite3_bind_int64(put, 3, deletion_checksum(deletion->name, deletion->time));
		if (!run(database, PUT_DELETION, error))
			return false;
	}
	sqlite3_bind_int(database->statements[TRIM_DELETIONS], 1, STORED_DELETIONS);
	return count == 0 || run(database, TRIM_DELETIONS, error);
}

static bool write_histories(struct database *database, GHashTable *histories, GError **error)
{
	sqlite3_stmt *put = database->statements[PUT_HISTORY];
	bool is_written = run(database, ERASE_HISTORIES, error);
	GHashTableIter each;
	gpointer key, text;

	g_hash_table_iter_init(&each, histories);
	while (is_written && g_hash_table_iter_next(&each, &key, &text)) {
		struct span saved = span_of(text ? text : "");

		bind_span(put, 1, span_of(key));
		bind_span(put, 2, saved);
		sqlite3_bind_int64(put, 3, history_checksum(span_of(key), saved));
		is_written = run(database, PUT_HISTORY, error);
	}
	return is_written;
}

static bool write_transaction(struct database *database, const struct batch *batch, GError **error)
{
	if (!run(database, BEGIN, error))
		return false;
	for (guint i = 0; i < batch->records->len; i++)
		if (!write_record(database, batch_record(batch, i), error))
			return false;
	if (!write_deletions(database, batch, error) ||
	    (batch->histories && !write_histories(database, batch->histories, error)))
		return false;
	sqlite3_bind_int64(database->statements[COUNT], 1, database->commits + 1);
	return run(database, COUNT, error) && run(database, COMMIT, error);
}

static int compare_ids(const void *a, const void *b)
{
	int64_t first = ((const struct record *)a)->id, second = ((const struct record *)b)->id;

	return (first > second) - (first < second);
}

bool database_write(struct database *database, struct batch *batch, GError **error)
{
	/* Each page is then visited once. The sort is stable, so an item's last record wins. */
	g_array_sort(batch->records, compare_ids);
	if (!write_transaction(database, batch, error)) {
		/* This fails, harmlessly, where SQLite has rolled back by itself. */
		execute(database, "ROLLBACK", NULL);
		return false;
	}
	lock_note_commits(database->lock, (uint64_t)++database->commits);
	return true;
}
