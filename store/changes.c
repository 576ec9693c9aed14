#include "store/changes.h"

#include "core/value/value.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The start of a record in a row of changes. It is little-endian, and the name and value follow. */
struct header {
	uint16_t place; /* in the part */
	uint16_t name_length;
	uint8_t value_length;
	int64_t time, published_at, own_time;
} __attribute__((packed));

G_STATIC_ASSERT(VALUE_MAX_LENGTH <= UINT8_MAX);

static int32_t checksum(struct span row, int64_t part)
{
	return (int32_t)XXH3_64bits_withSeed(row.bytes, row.length, (uint64_t)part);
}

static void encode(GString *row, const struct record *record)
{
	struct header header = {.place = GUINT16_TO_LE(record->id % IDS_IN_PART),
	                        .name_length = GUINT16_TO_LE(record->name.length),
	                        .value_length = (uint8_t)record->value.length,
	                        .time = GINT64_TO_LE(record->time),
	                        .published_at = GINT64_TO_LE(record->published_at),
	                        .own_time = GINT64_TO_LE(record->own_time)};

	g_string_append_len(row, (const char *)&header, sizeof(header));
	g_string_append_len(row, record->name.bytes, (gssize)record->name.length);
	g_string_append_len(row, record->value.bytes, (gssize)record->value.length);
}

bool changes_append(struct database *database, const struct record *records, size_t count,
                    GError **error)
{
	sqlite3_stmt *put = database->statements[PUT_CHANGES];
	g_autoptr(GString) row = g_string_new("");

	for (size_t i = 0; i < count; i++)
		if (i + 1 == count || records[i + 1].id != records[i].id)
			encode(row, &records[i]);
	sqlite3_bind_int64(put, 1, part_of(records));
	sqlite3_bind_blob64(put, 2, row->str, row->len, SQLITE_STATIC);
	sqlite3_bind_int64(put, 3, checksum((struct span){row->str, row->len}, part_of(records)));
	return database_run(database, PUT_CHANGES, error);
}

bool changes_next_part(struct database *database, int64_t *part, GError **error)
{
	sqlite3_stmt *query = database->statements[NEXT_PART];

	sqlite3_bind_int64(query, 1, *part);
	int step = sqlite3_step(query);
	bool is_read =
		step == SQLITE_ROW || step == SQLITE_DONE || database_explain(database, error);

	*part = step == SQLITE_ROW ? sqlite3_column_int64(query, 0) : NO_PART;
	sqlite3_reset(query);
	return is_read;
}

/* Takes the first record off the row. Returns false if no whole record is left. */
static bool decode(struct record *record, struct span *row, int64_t part)
{
	struct header header;

	if (row->length < sizeof(header))
		return false;
	memcpy(&header, row->bytes, sizeof(header));
	struct span name = {row->bytes + sizeof(header), GUINT16_FROM_LE(header.name_length)};
	size_t size = sizeof(header) + name.length + header.value_length;

	if (row->length < size)
		return false;
	*record = (struct record){.id = part * IDS_IN_PART + GUINT16_FROM_LE(header.place),
	                          .name = name,
	                          .value = {name.bytes + name.length, header.value_length},
	                          .time = GINT64_FROM_LE(header.time),
	                          .published_at = GINT64_FROM_LE(header.published_at),
	                          .own_time = GINT64_FROM_LE(header.own_time)};
	*row = span_after(*row, size);
	return true;
}

/* The query gives the newest row first. */
static bool read_latest(struct database *database, sqlite3_stmt *query, int64_t part,
                        struct batch *latest, GError **error)
{
	bool is_seen[IDS_IN_PART] = {0};
	int step;

	while ((step = sqlite3_step(query)) == SQLITE_ROW) {
		const char *bytes = sqlite3_column_blob(query, 0);
		struct span row = {bytes, (size_t)sqlite3_column_bytes(query, 0)};

		if (sqlite3_column_int64(query, 1) != checksum(row, part))
			return database_refuse(database, "a change does not match its checksum",
			                       error);
		for (struct record record; decode(&record, &row, part);) {
			if (!is_seen[record.id % IDS_IN_PART])
				batch_add_record(latest, &record);
			is_seen[record.id % IDS_IN_PART] = true;
		}
	}
	return step == SQLITE_DONE || database_explain(database, error);
}

struct batch *changes_read(struct database *database, int64_t part, GError **error)
{
	sqlite3_stmt *query = database->statements[GET_CHANGES];
	struct batch *latest = batch_new();

	sqlite3_bind_int64(query, 1, part);
	if (read_latest(database, query, part, latest, error))
		batch_sort(latest);
	else
		g_clear_pointer(&latest, batch_free);
	sqlite3_reset(query);
	return latest;
}

bool changes_erase(struct database *database, int64_t part, GError **error)
{
	sqlite3_bind_int64(database->statements[ERASE_CHANGES], 1, part);
	return database_run(database, ERASE_CHANGES, error);
}
