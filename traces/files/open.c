/* One sorted file is read in place. Anything else goes through a sorter, a file at a time. */
#include "common/http_client.h"
#include "core/protocol/limits.h"
#include "traces/files/input.h"
#include "traces/files/reader.h"
#include "traces/rows/sorter.h"

struct opening {
	const struct trace_settings *settings;
	struct catalog *items;
	struct trace_extent extent;
	struct reader *waiting; /* the latest file; not sorted yet, as it may be the only one */
	struct sorter *sorter;
};

static bool sort_backwards(struct sorter *sorter, GArray *rows, GError **error)
{
	for (; rows->len > 0; g_array_set_size(rows, rows->len - 1))
		if (!sorter_add(sorter, &g_array_index(rows, struct trace_row, rows->len - 1),
		                error))
			return false;
	return true;
}

/* In a file that has the newest row first, so have the rows of one time. */
static bool sort_stream(struct sorter *sorter, const struct row_stream *stream, uint64_t count,
                        bool is_newest_first, GError **error)
{
	g_autoptr(GArray) ties = g_array_new(FALSE, FALSE, sizeof(struct trace_row));

	for (struct trace_row row; count > 0; count--) {
		if (!row_stream_next(stream, &row, error) ||
		    (ties->len > 0 && row.time != g_array_index(ties, struct trace_row, 0).time &&
		     !sort_backwards(sorter, ties, error)))
			return false;
		if (ties->len == MAX_ITEMS)
			return error_set(error,
			                 "more values have one time than the limit of %d; put the "
			                 "oldest row first",
			                 MAX_ITEMS);
		if (is_newest_first)
			g_array_append_val(ties, row);
		else if (!sorter_add(sorter, &row, error))
			return false;
	}
	return sort_backwards(sorter, ties, error);
}

static bool sort_waiting(struct opening *opening, GError **error)
{
	if (!opening->sorter && !(opening->sorter = sorter_new(error)))
		return false;
	struct reader *reader = g_steal_pointer(&opening->waiting);
	struct row_stream stream = reader_stream(reader);
	bool is_sorted = sort_stream(opening->sorter, &stream, reader_extent(reader).rows,
	                             reader_is_newest_first(reader), error);

	reader_free(reader);
	return is_sorted;
}

static bool add_sheet(struct opening *opening, struct sheet *sheet, GError **error)
{
	opening->waiting = reader_open(sheet, opening->settings, opening->items, error);
	if (!opening->waiting)
		return false;
	struct trace_extent extent = reader_extent(opening->waiting);

	if (extent.rows > 0) {
		trace_extent_add(&opening->extent, extent.first);
		trace_extent_add(&opening->extent, extent.last);
		opening->extent.rows += extent.rows - 2;
	}
	return true;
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
	if (sheet->title_rows == 0 && (sheet->width == 0 || sheet->columns[0].sample->len == 0)) {
		trace_note(settings, "%s has no rows", sheet->name);
		sheet_free(sheet);
		return true;
	}
	if (opening->waiting && !sort_waiting(opening, error)) {
		sheet_free(sheet);
		return false;
	}
	return add_sheet(opening, sheet, error);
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
	if (!opening->sorter && reader_is_sorted(opening->waiting))
		return true;
	return sort_waiting(opening, error) && sorter_finish(opening->sorter, error);
}

struct trace *trace_open(const char *const *locations, const struct trace_settings *settings,
                         GError **error)
{
	struct opening opening = {.settings = settings, .items = catalog_new()};

	if (add_all(&opening, locations, error))
		return trace_new(opening.sorter ? sorter_stream(opening.sorter)
		                                : reader_stream(opening.waiting),
		                 opening.items, opening.extent);
	g_clear_pointer(&opening.waiting, reader_free);
	g_clear_pointer(&opening.sorter, sorter_free);
	catalog_free(opening.items);
	return NULL;
}
