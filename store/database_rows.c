/* Reads and writes the rows, each with its checksum. */
#include "store/changes.h"
#include "store/lock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/*
 * The parts take turns to be merged, one each time that changes of MERGE_WEIGHT have been written.
 * So an item is merged once in several changes, and the changes take at most a few times the room
 * of the items. A record weighs 1. Rows and erasures weigh more, or merging would not keep up with
 * names that come and go.
 */
enum { MERGE_WEIGHT = 4 * IDS_IN_PART, ROW_WEIGHT = 16, ERASURE_WEIGHT = 4 };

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

static int32_t claims_checksum(struct span saved)
{
	return (int32_t)hash_texts(saved, span_of(""), 0);
}

/* Gives SQL's NULL as an empty span whose bytes are NULL. Any other span ends in a NUL. */
static struct span column_span(sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);

	return (struct span){text, (size_t)sqlite3_column_bytes(row, column)};
}

typedef bool row_reader(const struct database *database, sqlite3_stmt *row,
                        const struct database_reader *reader, GError **error);

static bool read_deletion(const struct database *database, sqlite3_stmt *row,
                          const struct database_reader *reader, GError **error)
{
	struct span name = column_span(row, 1);
	nanos time = sqlite3_column_int64(row, 2);

	if (!name.bytes || sqlite3_column_int64(row, 3) != deletion_checksum(name, time))
		return database_refuse(database, "a deletion does not match its checksum", error);
	reader->take_deletion(reader->context, name, time);
	return true;
}

static bool read_history(const struct database *database, sqlite3_stmt *row,
                         const struct database_reader *reader, GError **error)
{
	struct span key = column_span(row, 0), saved = column_span(row, 1);

	if (!key.bytes || sqlite3_column_int64(row, 2) != history_checksum(key, saved))
		return database_refuse(database, "a window does not match its checksum", error);
	reader->take_history(reader->context, key.bytes, saved.bytes);
	return true;
}

static bool read_claims(const struct database *database, sqlite3_stmt *row,
                        const struct database_reader *reader, GError **error)
{
	struct span saved = column_span(row, 1);

	if (!saved.bytes || sqlite3_column_int64(row, 2) != claims_checksum(saved))
		return database_refuse(database, "the claims do not match their checksum", error);
	return reader->take_claims(reader->context, saved.bytes, error);
}

static bool read_rows(struct database *database, const char *text, row_reader *read_row,
                      const struct database_reader *reader, GError **error)
{
	g_autoptr(sqlite3_stmt) query = database_prepare(database, text, error);
	int step;

	if (!query)
		return false;
	while ((step = sqlite3_step(query)) == SQLITE_ROW)
		if (!read_row(database, query, reader, error))
			return false;
	return step == SQLITE_DONE || database_explain(database, error);
}

static bool take_record(const struct database *database, const struct record *record,
                        const struct database_reader *reader, GError **error)
{
	if (reader->take_record(reader->context, record, error))
		return true;
	g_prefix_error(error, "cannot restore the items of %s: ", database->path);
	return false;
}

static bool read_item(const struct database *database, sqlite3_stmt *row,
                      const struct batch *changes, const struct database_reader *reader,
                      GError **error)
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
		return database_refuse(database, "an item does not match its checksum", error);
	return batch_has_record(changes, record.id) ||
	       take_record(database, &record, reader, error);
}

/* Reads the items up to the end of a part, with its changes. `step` is the query's last result. */
static bool read_through(struct database *database, int64_t part, sqlite3_stmt *items, int *step,
                         const struct database_reader *reader, GError **error)
{
	g_autoptr(batch_type) changes = changes_read(database, part, error);

	if (!changes)
		return false;
	for (; *step == SQLITE_ROW && sqlite3_column_int64(items, 0) / IDS_IN_PART <= part;
	     *step = sqlite3_step(items))
		if (!read_item(database, items, changes, reader, error))
			return false;
	if (*step != SQLITE_ROW && *step != SQLITE_DONE)
		return database_explain(database, error);
	for (guint i = 0; i < changes->records->len; i++)
		if (batch_record(changes, i)->name.length > 0 &&
		    !take_record(database, batch_record(changes, i), reader, error))
			return false;
	return true;
}

static bool read_items(struct database *database, const struct database_reader *reader,
                       GError **error)
{
	g_autoptr(sqlite3_stmt) items = database_prepare(database, "SELECT * FROM items", error);

	if (!items)
		return false;
	int step = sqlite3_step(items);

	if (step != SQLITE_ROW && step != SQLITE_DONE)
		return database_explain(database, error);
	for (int64_t part = BEFORE_PARTS; part != NO_PART;)
		if (!changes_next_part(database, &part, error) ||
		    !read_through(database, part, items, &step, reader, error))
			return false;
	return true;
}

/* Unlike quick_check, integrity_check compares the table of changes with its index. */
static bool check_pages(struct database *database, GError **error)
{
	g_autoptr(sqlite3_stmt) verdict =
		database_ask(database, "PRAGMA integrity_check(1)", error);

	return verdict && (span_equals(column_span(verdict, 0), span_of("ok")) ||
	                   database_refuse(database, "its pages do not fit together", error));
}

bool database_read(struct database *database, const struct database_reader *reader, GError **error)
{
	database->is_sound =
		check_pages(database, error) && read_items(database, reader, error) &&
		read_rows(database, "SELECT * FROM deletions ORDER BY id", read_deletion, reader,
	                  error) &&
		read_rows(database, "SELECT * FROM histories", read_history, reader, error) &&
		read_rows(database, "SELECT * FROM claims", read_claims, reader, error);
	return database->is_sound;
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
		return database_run(database, ERASE_ITEM, error);
	}
	sqlite3_bind_int64(put, 1, record->id);
	bind_span(put, 2, record->name);
	bind_span(put, 3, record->value);
	sqlite3_bind_int64(put, 4, record->time);
	sqlite3_bind_int64(put, 5, record->published_at);
	sqlite3_bind_int64(put, 6, record->own_time);
	sqlite3_bind_int64(put, 7, record_checksum(record));
	return database_run(database, PUT_ITEM, error);
}

static bool merge(struct database *database, int64_t part, GError **error)
{
	g_autoptr(batch_type) changes = changes_read(database, part, error);

	if (!changes || !changes_erase(database, part, error))
		return false;
	for (guint i = 0; i < changes->records->len; i++)
		if (!write_record(database, batch_record(changes, i), error))
			return false;
	return true;
}

static bool merge_next(struct database *database, GError **error)
{
	int64_t *part = &database->merged_part;

	if (!changes_next_part(database, part, error))
		return false;
	if (*part == NO_PART) {
		*part = BEFORE_PARTS;
		if (!changes_next_part(database, part, error))
			return false;
	}
	return merge(database, *part, error);
}

/* Appends the records, adds their weight to `unmerged`, and makes the merges that are then due. */
static bool write_records(struct database *database, const struct batch *batch, size_t *unmerged,
                          GError **error)
{
	for (guint first = 0, i = 0; i < batch->records->len; i++) {
		const struct record *record = batch_record(batch, i);

		*unmerged += record->name.length > 0 ? 1 : ERASURE_WEIGHT;
		if (i + 1 < batch->records->len && part_of(record + 1) == part_of(record))
			continue;
		if (!changes_append(database, batch_record(batch, first), i + 1 - first, error))
			return false;
		*unmerged += ROW_WEIGHT;
		first = i + 1;
	}
	for (; *unmerged >= MERGE_WEIGHT; *unmerged -= MERGE_WEIGHT)
		if (!merge_next(database, error))
			return false;
	return true;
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
		if (!database_run(database, PUT_DELETION, error))
			return false;
	}
	sqlite3_bind_int(database->statements[TRIM_DELETIONS], 1, STORED_DELETIONS);
	return count == 0 || database_run(database, TRIM_DELETIONS, error);
}

static bool write_histories(struct database *database, GHashTable *histories, GError **error)
{
	sqlite3_stmt *put = database->statements[PUT_HISTORY];
	bool is_written = database_run(database, ERASE_HISTORIES, error);
	GHashTableIter each;
	gpointer key, text;

	g_hash_table_iter_init(&each, histories);
	while (is_written && g_hash_table_iter_next(&each, &key, &text)) {
		struct span saved = span_of(text ? text : "");

		bind_span(put, 1, span_of(key));
		bind_span(put, 2, saved);
		sqlite3_bind_int64(put, 3, history_checksum(span_of(key), saved));
		is_written = database_run(database, PUT_HISTORY, error);
	}
	return is_written;
}

/* Only a replica's store has this table. */
static bool write_lineage(struct database *database, uint64_t lineage, GError **error)
{
	g_autofree char *text =
		g_strdup_printf("CREATE TABLE IF NOT EXISTS replica (lineage INTEGER);"
	                        "DELETE FROM replica;"
	                        "INSERT INTO replica VALUES (%" G_GINT64_FORMAT ")",
	                        (int64_t)lineage);

	return database_execute(database, text, error);
}

static bool write_claims(struct database *database, struct span saved, GError **error)
{
	bind_span(database->statements[PUT_CLAIMS], 1, saved);
	sqlite3_bind_int64(database->statements[PUT_CLAIMS], 2, claims_checksum(saved));
	return database_run(database, PUT_CLAIMS, error);
}

static bool write_transaction(struct database *database, const struct batch *batch,
                              size_t *unmerged, GError **error)
{
	if (!database_run(database, BEGIN, error) ||
	    !write_records(database, batch, unmerged, error) ||
	    !write_deletions(database, batch, error) ||
	    (batch->changes_lineage && !write_lineage(database, batch->lineage, error)) ||
	    (batch->claims.length > 0 && !write_claims(database, batch->claims, error)) ||
	    (batch->histories && !write_histories(database, batch->histories, error)))
		return false;
	sqlite3_bind_int64(database->statements[COUNT], 1, database->commits + 1);
	return database_run(database, COUNT, error) && database_run(database, COMMIT, error);
}

/* This fails, harmlessly, where SQLite has rolled back by itself. */
static void roll_back(struct database *database)
{
	database_execute(database, "ROLLBACK", NULL);
}

bool database_write(struct database *database, struct batch *batch, GError **error)
{
	size_t unmerged = database->unmerged;

	batch_sort(batch);
	if (!write_transaction(database, batch, &unmerged, error)) {
		roll_back(database);
		return false;
	}
	database->unmerged = unmerged;
	lock_note_commits(database->lock, (uint64_t)++database->commits);
	return true;
}

void database_merge_all(struct database *database)
{
	bool is_merged = database_run(database, BEGIN, NULL);

	for (int64_t part = BEFORE_PARTS; is_merged && part != NO_PART;)
		is_merged = changes_next_part(database, &part, NULL) && merge(database, part, NULL);
	if (!is_merged || !database_run(database, COMMIT, NULL))
		roll_back(database);
}
