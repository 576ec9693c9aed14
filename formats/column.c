#include "formats/column.h"

#include "common/text.h"
#include "formats/headers.h"
#include "formats/number.h"
#include "formats/time/calendar.h"

/* The days from 1954 to 2064, as a spreadsheet counts them. */
enum { FIRST_SERIAL = 20000, LAST_SERIAL = 60000 };
enum { MOST_LABELS = 16 };

/*
 * Whether a number is a spreadsheet's count of days. Without a header like "Date", it must have
 * more than three decimals, and its fraction of a day must come to a whole number of seconds.
 */
static bool is_serial(nanos count, bool is_named_date)
{
	return count >= FIRST_SERIAL * SECOND && count <= LAST_SERIAL * SECOND &&
	       (is_named_date || (count % MILLISECOND != 0 &&
	                          (count * (DAY / SECOND) + SECOND / 20) % SECOND < SECOND / 10));
}

static enum time_form form_of_number(const char *cell, bool is_named_date, struct timestamp *time)
{
	g_autofree char *plain = g_strdelimit(g_strdup(cell), ",", '.');

	if (timestamp_read_digits(time, span_of(cell), is_named_date))
		return FORM_DIGITS;
	timestamp_read(time, span_of(plain), &(struct timestamp_style){0}, NULL);
	time->has_zone = timestamp_is_recent(time->time);
	time->has_clock = time->has_zone || time->time % SECOND != 0;
	return time->has_zone                         ? FORM_EPOCH
	       : is_serial(time->time, is_named_date) ? FORM_SERIAL
	                                              : FORM_COUNT;
}

static enum time_form form_of_text(const char *cell, enum cell_kind kind, struct timestamp *time)
{
	struct calendar_time written;
	bool is_read = calendar_read(&written, span_of(cell), &(struct timestamp_style){0});

	time->has_zone = written.timestamp.has_zone;
	time->has_clock = is_read ? written.clock || time->has_zone : strchr(cell, ':') != NULL;
	return kind == CELL_DATE ? FORM_WRITTEN : FORM_CLOCK;
}

static void study_times(struct column *column)
{
	bool is_named_date =
		header_find_word(column->header, "date|datetime|datum|year|month|period").bytes ||
		header_is_part(column->header, PART_YEAR);
	size_t votes[TIME_FORMS] = {0}, clocks[TIME_FORMS] = {0}, zones[TIME_FORMS] = {0};
	size_t rises = 0, falls = 0;
	struct timestamp time = {0};

	for (guint i = 0; i < column->sample->len; i++) {
		const char *cell = column->sample->pdata[i];
		nanos before = time.time;

		if (!*cell)
			continue;
		enum time_form form = column->kind == CELL_NUMBER
		                              ? form_of_number(cell, is_named_date, &time)
		                              : form_of_text(cell, column->kind, &time);

		rises += column->form && time.time > before;
		falls += column->form && time.time < before;
		clocks[form] += time.has_clock;
		zones[form] += time.has_zone;
		column->form = ++votes[form] > votes[column->form] ? form : column->form;
	}
	column->has_clock = clocks[column->form];
	column->has_zone = zones[column->form] || header_find_word(column->header, "utc|gmt").bytes;
	column->is_ordered = votes[column->form] == 1 ||
	                     (rises != falls && 2 * MIN(rises, falls) <= MAX(rises, falls));
}

void column_study(struct column *column)
{
	g_autoptr(GHashTable) distinct = g_hash_table_new(g_str_hash, g_str_equal);
	size_t counts[CELL_KINDS] = {0};

	column->first = "";
	for (guint i = 0; i < column->sample->len; i++) {
		const char *cell = column->sample->pdata[i];

		column->first = *column->first ? column->first : cell;
		g_hash_table_add(distinct, (char *)cell);
		counts[cell_kind(span_of(cell))]++;
		column->marks |= number_proven_mark(span_of(cell));
	}
	for (enum cell_kind kind = CELL_TEXT; kind < CELL_KINDS; kind++)
		if (counts[kind] > 0 && (!column->kind || counts[kind] >= counts[column->kind]))
			column->kind = kind;
	column->is_full = 10 * counts[CELL_BLANK] <= column->sample->len;
	column->repeats = 2 * g_hash_table_size(distinct) <= column->sample->len;
	column->is_constant = g_hash_table_size(distinct) == 1;
	if (column->kind >= CELL_NUMBER)
		study_times(column);
}

struct quoted column_label(const struct column *column)
{
	struct quoted label = quote(column->header);

	if (!column->header[0])
		g_snprintf(label.text, sizeof(label.text), "column %zu", column->number);
	return label;
}

char *column_labels(const GPtrArray *columns)
{
	GString *labels = g_string_new(NULL);

	for (guint i = 0; i < MIN(columns->len, MOST_LABELS); i++)
		g_string_append_printf(labels, "%s%s", i ? ", " : "",
		                       column_label(column_at(columns, i)).text);
	if (columns->len > MOST_LABELS)
		g_string_append_printf(labels, " and %u more", columns->len - MOST_LABELS);
	return g_string_free(labels, FALSE);
}

bool column_has_date_in_digits(const struct column *column, enum date_order dates)
{
	struct span first = span_of(column->first);

	return column->form == FORM_DIGITS ||
	       (dates && text_is_digits(first) && first.length >= 5 && first.length <= 8);
}
