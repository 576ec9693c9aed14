#include "traces/files/reader.h"

#include "common/text.h"
#include "core/value/pattern.h"
#include "core/value/tuple.h"
#include "formats/time/zone.h"
#include "traces/files/row_kind.h"

struct reader {
	struct sheet *sheet;
	struct plan plan;
	nanos from, to;      /* the user's window */
	GPtrArray *patterns; /* of the items to keep; empty for all */
	GArray *gap_marks;   /* of fixed: the numbers that stand for no value */
	struct catalog *items;
	GHashTable *zones; /* by name, those that have been met */

	struct first_pass first_pass;
	bool is_checking;   /* in the first pass, and in the second if it has bad rows to skip */
	size_t footer_line; /* of a seeming footer, which is a bad row if data follows it */

	struct table_row row;
	nanos time;
	size_t next_value;
	GString *joined;
	GString *name;
};

enum step { STEP_FAILED, STEP_GO_ON, STEP_TAKEN };

static enum step skip(struct reader *reader, struct tally *tally)
{
	if (tally->count++ == 0)
		tally->first_line = reader->row.line;
	return STEP_GO_ON;
}

static enum step add_advice(GError **error, const char *advice)
{
	g_autoptr(GError) cause = g_steal_pointer(error);
	bool has_advice = strstr(cause->message, "pass --");

	error_set(error, "%s%s%s", cause->message, has_advice ? "" : "; ",
	          has_advice ? "" : advice);
	return STEP_FAILED;
}

/* A bare date is the name of a day, so only the user's zone moves it. */
static bool apply_zone(struct reader *reader, struct timestamp *timestamp, struct span own,
                       GError **error)
{
	const struct plan *plan = &reader->plan;

	if (timestamp->has_zone ||
	    !(timestamp->unit == UNIT_EXCEL ||
	      (timestamp->has_date && (timestamp->has_clock || plan->settings.zone))))
		return true;
	g_autofree char *name =
		own.bytes && !plan->settings.zone ? text_copy(own) : g_strdup(plan->zone_name);
	GTimeZone *zone = g_hash_table_lookup(reader->zones, name);

	if (!zone && (own.bytes || !plan->doubts_zone) && (zone = zone_new(span_of(name))))
		g_hash_table_insert(reader->zones, g_strdup(name), zone);
	if (!zone)
		return error_set(
			error,
			"the times may not be in UTC, as the file has %s; pass --zone with "
			"their zone, like UTC, -07:00 or Europe/Paris",
			quote(name).text);
	timestamp->time = zone_to_utc(zone, timestamp->time, reader->time);
	return timestamp->has_zone = true;
}

/* Takes a number like "1,5" as people write it, and cuts off a zone like "US/Eastern" or "ET". */
static struct span make_plain(const struct plan *plan, struct span text, struct value *count,
                              struct span *zone)
{
	const struct column *column = column_at(plan->time, 0);
	bool is_proven = column->marks == DECIMAL_COMMA || column->marks == DECIMAL_POINT;
	const char *space = memrchr(text.bytes, ' ', text.length), *end = text.bytes + text.length;

	if (plan->time->len == 1 && column->kind == CELL_NUMBER &&
	    number_read(count, text, is_proven ? column->marks : plan->settings.decimal, NULL) &&
	    value_is_number(count))
		return (struct span){count->text, count->length};
	if (!space || end - space < 3 || !g_ascii_isupper(space[1]) ||
	    !(end[-1] == 'T' || memchr(space, '/', (size_t)(end - space))))
		return text;
	*zone = span_between(space + 1, end);
	return span_between(text.bytes, space);
}

/* `zone` gets the row's own zone, if that is still to be applied. */
static bool read_time(struct reader *reader, struct timestamp *timestamp, struct span *zone,
                      GError **error)
{
	const struct plan *plan = &reader->plan;
	struct span text = plan_join(plan->time, &reader->row, ' ', reader->joined);
	const char *dash = plan->has_spans ? memrchr(text.bytes, '-', text.length) : NULL;
	struct value count;

	if (dash)
		text = span_between(text.bytes, dash);
	if (plan->zone_column)
		*zone = table_cell(&reader->row, plan->zone_column->place);
	return (!plan->has_decimal_comma && timestamp_read(timestamp, text, &plan->style, NULL)) ||
	       timestamp_read(timestamp, make_plain(plan, text, &count, zone), &plan->style, error);
}

/* A row with no time is an error, unless it is empty, a comment, a repeated header or a footer. */
static enum step skip_unless_data(struct reader *reader, GError **error)
{
	enum row_kind kind = row_kind_without_time(&reader->plan, &reader->row);

	if (kind == ROW_DATA)
		return add_advice(
			error,
			"see --time, --dates, --time-unit and --skip, or pass --bad-rows skip");
	if (kind == ROW_FOOTER && !reader->footer_line)
		reader->footer_line = reader->row.line;
	g_clear_error(error);
	return skip(reader, &reader->first_pass.non_data);
}

/* A short row is an error if spaces separate the cells, as a missing cell shifts the others. */
static bool check_width(const struct reader *reader, GError **error)
{
	const struct table_row *row = &reader->row;
	const struct sheet *sheet = reader->sheet;
	const GPtrArray *values = reader->plan.values;

	if (row->count >= sheet->width || sheet->is_json)
		return row->count == sheet->width || table_check_width(row, sheet->width, error);
	if (table_separator(sheet->table) == ' ' ||
	    (values->len == 1 && reader->plan.item->len > 0 &&
	     column_at(values, 0)->place >= row->count))
		return error_set(error, "the row has only %zu of the %zu cells", row->count,
		                 sheet->width);
	return true;
}

static enum step start_row(struct reader *reader, GError **error)
{
	struct timestamp timestamp;
	struct span zone = {0};

	if (!read_time(reader, &timestamp, &zone, error))
		return skip_unless_data(reader, error);
	if (reader->footer_line && !reader->plan.settings.skips_bad_rows) {
		reader->row.line = reader->footer_line;
		error_set(error,
		          "the row has no time, but data follows it; pass --skip %zu if a table "
		          "starts there, or --bad-rows skip",
		          reader->footer_line - 1);
		return STEP_FAILED;
	}
	if (!check_width(reader, error) ||
	    ((zone.bytes || reader->plan.zone_name) &&
	     !apply_zone(reader, &timestamp, zone, error)) ||
	    (reader->is_checking && !first_pass_check_time(&reader->first_pass, &timestamp, error)))
		return STEP_FAILED;
	reader->time = timestamp.time;
	reader->next_value = 0;
	return STEP_GO_ON;
}

static struct span item_of(struct reader *reader, size_t value)
{
	const char *own = reader->plan.names->pdata[value];

	if (reader->plan.item->len == 0)
		return span_of(own);
	struct span shared = plan_join(reader->plan.item, &reader->row, '.', reader->joined);

	if (!*own || shared.length == 0)
		return shared;
	g_string_truncate(reader->name, 0);
	g_string_append_len(reader->name, shared.bytes, (gssize)shared.length);
	g_string_append(g_string_append_c(reader->name, '.'), own);
	return (struct span){reader->name->str, reader->name->len};
}

static bool is_selected(const struct reader *reader, struct span item)
{
	bool is_kept = reader->patterns->len == 0;

	for (guint i = 0; !is_kept && i < reader->patterns->len; i++)
		is_kept = pattern_matches(reader->patterns->pdata[i], item);
	return is_kept && reader->time >= reader->from && reader->time < reader->to;
}

/* A recording may have the results of a defined tuple, which cannot be published again. */
static bool is_recorded_tuple(const struct reader *reader, struct span cell)
{
	struct value tuple;

	if (!reader->plan.is_normal_form || cell.length == 0 || cell.bytes[0] != '[' ||
	    !value_parse_any(&tuple, cell))
		return false;
	value_clear(&tuple);
	return true;
}

/* Clears a number that the user has named as the mark of a gap, and looks for other such marks. */
static void screen_number(struct reader *reader, size_t column, struct value *value)
{
	for (guint i = 0; i < reader->gap_marks->len; i++)
		if (value->amount == g_array_index(reader->gap_marks, fixed, i))
			*value = (struct value){0};
	if (reader->is_checking && !reader->plan.is_normal_form)
		gap_clues_add(&reader->first_pass.columns[column].gaps[value->amount < 0], value,
		              reader->row.line);
}

static enum step take_value(struct reader *reader, struct trace_row *row, GError **error)
{
	size_t step = reader->next_value++;
	size_t value =
		reader->first_pass.is_newest_first ? reader->plan.values->len - 1 - step : step;
	const struct column *column = column_at(reader->plan.values, value);
	struct span cell = table_cell(&reader->row, column->place);
	struct span item = item_of(reader, value);
	bool is_kept = is_selected(reader, item);
	struct number_form form;

	if (is_kept && is_recorded_tuple(reader, cell))
		return skip(reader, &reader->first_pass.tuples);
	if (!number_examine(&row->value, &form, cell, reader->first_pass.columns[value].mark,
	                    is_kept ? error : NULL)) {
		g_prefix_error(error, "in %s, ", column_label(column).text);
		return is_kept ? add_advice(error, "to leave out such cells, pass --bad-rows skip")
		               : STEP_GO_ON;
	}
	if (reader->is_checking)
		first_pass_add_number(&reader->first_pass, value, &form, cell, reader->row.line);
	if (!is_kept)
		return STEP_GO_ON;
	if (value_is_number(&row->value))
		screen_number(reader, value, &row->value);
	if (!value_is_number(&row->value)) {
		/* Other programs write NaN for a gap. nearcast means it, as null in JSON. */
		bool is_meant = reader->plan.is_normal_form &&
		                (row->value.kind == VALUE_NAN || reader->sheet->is_json);

		if (!is_meant && !reader->plan.settings.missing_is_nan)
			return skip(reader, &reader->first_pass.missing);
		row->value = value_nan;
	}
	row->time = reader->time;
	if ((reader->plan.settings.scale.kind &&
	     !number_scale(&row->value, &reader->plan.settings.scale, error)) ||
	    !catalog_enter(reader->items, item, &row->index, error) ||
	    (reader->is_checking &&
	     !first_pass_add_row(&reader->first_pass, row, form.unit, error)))
		return STEP_FAILED;
	return STEP_TAKEN;
}

static bool handle_bad_row(struct reader *reader, GError *fault, GError **error)
{
	if (!reader->plan.settings.skips_bad_rows) {
		g_propagate_error(error, fault);
		return table_error_at(reader->sheet->table, reader->row.line, error);
	}
	if (!reader->first_pass.first_fault)
		reader->first_pass.first_fault = g_strdup(fault->message);
	skip(reader, &reader->first_pass.bad);
	g_error_free(fault);
	return true;
}

static bool reader_next(void *state, struct trace_row *row, GError **error)
{
	struct reader *reader = state;

	for (;;) {
		GError *fault = NULL;
		bool is_row_done = reader->next_value == reader->plan.values->len;

		if (is_row_done && !sheet_next(reader->sheet, &reader->row, error))
			return false;
		enum step step =
			is_row_done ? start_row(reader, &fault) : take_value(reader, row, &fault);

		if (step == STEP_TAKEN)
			return true;
		if (step == STEP_FAILED && !handle_bad_row(reader, fault, error))
			return false;
	}
}

static void reader_rewind(struct reader *reader)
{
	table_rewind(reader->sheet->table);
	reader->next_value = reader->plan.values->len;
	reader->footer_line = 0;
	reader->time = 0;
	reader->first_pass.has_latest = false;
}

void reader_free(struct reader *reader)
{
	g_ptr_array_unref(reader->patterns);
	g_clear_pointer(&reader->gap_marks, g_array_unref);
	first_pass_clear(&reader->first_pass);
	plan_clear(&reader->plan);
	sheet_free(reader->sheet);
	g_string_free(reader->joined, TRUE);
	g_string_free(reader->name, TRUE);
	g_hash_table_unref(reader->zones);
	g_free(reader);
}

static bool read_through(struct reader *reader, GError **error)
{
	struct trace_row row;
	GError *failure = NULL;

	reader->is_checking = true;
	reader_rewind(reader);
	while (reader_next(reader, &row, &failure))
		continue;
	if (failure || !first_pass_finish(&reader->first_pass, &failure)) {
		g_propagate_error(error, failure);
		return false;
	}
	reader->is_checking = reader->first_pass.bad.count > 0;
	reader_rewind(reader);
	return true;
}

struct reader *reader_open(struct sheet *sheet, const struct trace_settings *settings,
                           struct catalog *items, GError **error)
{
	struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){
		.sheet = sheet,
		.items = items,
		.from = settings->from ? *settings->from : -NEVER,
		.to = settings->to ? *settings->to : NEVER,
		.patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free),
		.zones = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                                       (GDestroyNotify)g_time_zone_unref),
		.joined = g_string_new(NULL),
		.name = g_string_new(NULL),
	};
	bool is_ready = plan_make(&reader->plan, sheet, settings, error) &&
	                (reader->gap_marks = gap_marks_parse(settings->missing_values, error));

	first_pass_init(&reader->first_pass, &reader->plan);
	for (const char *const *text = settings->select; is_ready && text && *text; text++) {
		struct pattern *pattern = pattern_new(span_of(*text), error);

		if ((is_ready = pattern))
			g_ptr_array_add(reader->patterns, pattern);
	}
	if (is_ready && read_through(reader, error))
		return reader;
	reader_free(reader);
	return NULL;
}

const struct first_pass *reader_findings(const struct reader *reader)
{
	return &reader->first_pass;
}

struct row_stream reader_stream(struct reader *reader)
{
	return (struct row_stream){reader, reader_next, (GDestroyNotify)reader_free, false};
}
