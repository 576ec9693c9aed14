/* One sorted file is read in place. Anything else goes through a sorter, a file at a time. */
#include "common/http_client.h"
#include "traces/files/input.h"
#include "traces/files/reader.h"
#include "traces/rows/sorter.h"

/* The times over which one file has a column of some name. */
struct coverage {
	struct trace_extent extent;
	const char *file;
};

struct opening {
	const struct trace_settings *settings;
	struct catalog *items;
	struct trace_extent extent;
	struct reader *waiting; /* the latest file; not sorted yet, as it may be the only one */
	struct sorter *sorter;
	GHashTable *coverages; /* an item's name -> a GArray of struct coverage */
	GStringChunk *files;   /* holds the names in those coverages */
};

/* A file may start at the very time at which the one before it ends. */
static bool overlap(struct trace_extent a, struct trace_extent b)
{
	return a.first == b.first || (a.first < b.last && b.first < a.last);
}

/* Columns of one name are one series if their files follow one another, and else may be two. */
static bool check_names(struct opening *opening, const struct first_pass *findings, GError **error)
{
	const struct plan *plan = findings->plan;
	struct coverage own = {findings->extent,
	                       g_string_chunk_insert(opening->files, plan->sheet->name)};

	if (plan->item->len > 0 || own.extent.rows == 0 || plan->settings.files == FILES_MERGE ||
	    (plan->settings.name && plan->names->len == 1))
		return true;
	for (guint i = 0; i < plan->names->len; i++) {
		const char *name = plan->names->pdata[i];
		GArray *earlier = g_hash_table_lookup(opening->coverages, name);

		if (!earlier) {
			earlier = g_array_new(FALSE, FALSE, sizeof(own));
			g_hash_table_insert(opening->coverages, g_strdup(name), earlier);
		}
		for (guint j = 0; j < earlier->len; j++) {
			const struct coverage *other = &g_array_index(earlier, struct coverage, j);

			if (overlap(other->extent, own.extent))
				return error_set(error,
				                 "%s and %s both have %s over the same times; pass "
				                 "--files merge if that is one series, or --files "
				                 "apart to put each file's name in front",
				                 other->file, own.file, quote(name).text);
		}
		g_array_append_val(earlier, own);
	}
	return true;
}

static bool sort_waiting(struct opening *opening, GError **error)
{
	if (!opening->sorter && !(opening->sorter = sorter_new(error)))
		return false;
	uint64_t count = reader_findings(opening->waiting)->extent.rows;
	bool is_reversed = reader_findings(opening->waiting)->is_newest_first;
	struct row_stream stream = reader_stream(g_steal_pointer(&opening->waiting));
	struct trace_row row;

	for (nanos before = NEVER;
	     count > 0 && row_stream_next(&stream, &row, error) &&
	     sorter_add(opening->sorter, &row, is_reversed && row.time == before, error);
	     before = row.time)
		count--;
	stream.free(stream.state);
	return count == 0;
}

static bool add_input(void *context, struct input input, GError **error)
{
	struct opening *opening = context;
	const struct trace_settings *settings = opening->settings;
	g_autofree char *chosen_paths =
		g_strjoin(",", settings->time ? settings->time : "",
	                  settings->item ? settings->item : "", settings->value, NULL);
	struct sheet *sheet =
		sheet_open(input, settings->separator, settings->skip, chosen_paths, error);

	if (!sheet)
		return false;
	bool is_empty =
		sheet->title_rows == 0 && (sheet->width == 0 || sheet->columns->sample->len == 0);

	if (is_empty)
		trace_note(settings, "%s has no rows", sheet->name);
	if (is_empty || (opening->waiting && !sort_waiting(opening, error))) {
		sheet_free(sheet);
		return is_empty;
	}
	opening->waiting = reader_open(sheet, settings, opening->items, error);
	if (!opening->waiting)
		return false;
	trace_extent_join(&opening->extent, reader_findings(opening->waiting)->extent);
	return check_names(opening, reader_findings(opening->waiting), error);
}

static bool add_all(struct opening *opening, const char *const *locations, GError **error)
{
	const struct trace_settings *settings = opening->settings;

	for (const char *const *each = locations; *each; each++)
		if (!input_each(*each, settings, add_input, opening, error))
			return false;
	if (opening->extent.rows == 0 &&
	    (settings->from || settings->to || (settings->select && *settings->select)))
		return error_set(error, "no row passes --select, --from and --to");
	if (opening->extent.rows == 0)
		return error_set(error, "%s has no rows with a value",
		                 locations[1] || http_is_url(*locations) ? "the input"
		                                                         : quote(*locations).text);
	if (!opening->sorter && reader_findings(opening->waiting)->is_sorted)
		return true;
	return sort_waiting(opening, error) && sorter_finish(opening->sorter, error);
}

struct trace *trace_open(const char *const *locations, const struct trace_settings *settings,
                         GError **error)
{
	g_autoptr(GHashTable) coverages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                                        (GDestroyNotify)g_array_unref);
	g_autoptr(GStringChunk) files = g_string_chunk_new(256);
	struct opening opening = {.settings = settings,
	                          .items = catalog_new(),
	                          .coverages = coverages,
	                          .files = files};

	if (add_all(&opening, locations, error))
		return trace_new(opening.sorter ? sorter_stream(opening.sorter)
		                                : reader_stream(opening.waiting),
		                 opening.items, opening.extent);
	g_clear_pointer(&opening.waiting, reader_free);
	g_clear_pointer(&opening.sorter, sorter_free);
	catalog_free(opening.items);
	return NULL;
}
