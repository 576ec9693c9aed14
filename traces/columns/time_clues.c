#include "traces/columns/time_clues.h"

#include "common/text.h"
#include "formats/headers.h"

/* The days from 1954 to 2064, as a spreadsheet counts them. */
enum { FIRST_SERIAL = 20000, LAST_SERIAL = 60000, SECONDS_IN_DAY = 86400 };

/* How many of the sampled cells could be each kind of time. */
struct counts {
	size_t filled;
	size_t epochs;
	size_t compact_dates;
	size_t serials;
	size_t round_serials; /* that stand for a whole second */
	size_t long_serials;  /* with more places than a time in seconds would have */
	size_t clocks;
	size_t rises;
	size_t falls;
	size_t all_digits;
	size_t longest;
	nanos latest;
};

static bool is_compact_date(struct span cell, bool may_be_short)
{
	struct timestamp timestamp;
	bool is_long =
		cell.length == 8 || cell.length == 12 || cell.length == 14 || cell.length == 17;
	bool is_short = cell.length == 4 || cell.length == 6 ||
	                (cell.length == 10 && strncmp(cell.bytes, "19", 2) >= 0);
	bool has_length = is_long || (is_short && may_be_short);

	return has_length && text_is_digits(cell) &&
	       timestamp_read(&timestamp, cell, &(struct timestamp_style){.unit = UNIT_DATE}, NULL);
}

static void count_number(struct counts *counts, nanos time)
{
	counts->epochs += timestamp_is_recent(time);
	if (time < FIRST_SERIAL * SECOND || time > LAST_SERIAL * SECOND)
		return;
	counts->serials++;
	counts->round_serials += (time * SECONDS_IN_DAY + SECOND / 20) % SECOND < SECOND / 10;
	counts->long_serials += time % MILLISECOND != 0;
}

static void count_cell(struct counts *counts, const struct column *column, const char *cell)
{
	g_autofree char *plain =
		g_strdelimit(g_strdup(cell), column->kind == CELL_NUMBER ? "," : "", '.');
	struct timestamp timestamp = {0};
	bool is_read =
		timestamp_read(&timestamp, span_of(plain), &(struct timestamp_style){0}, NULL);

	if (is_read && timestamp.unit != UNIT_DATE)
		count_number(counts, timestamp.time);
	counts->clocks += is_read ? timestamp.has_clock : strchr(cell, ':') != NULL;
	counts->rises += counts->filled > 0 && timestamp.time > counts->latest;
	counts->falls += counts->filled > 0 && timestamp.time < counts->latest;
	counts->latest = timestamp.time;
	counts->filled++;
	if (text_is_digits(span_of(cell))) {
		counts->all_digits++;
		counts->longest = MAX(counts->longest, strlen(cell));
	}
}

struct time_clues time_clues_of(const struct column *column)
{
	bool is_named_date =
		header_find_word(column->header, "date|datetime|datum|year|month|period").bytes;
	struct counts counts = {0};

	for (guint i = 0; i < column->sample->len; i++) {
		const char *cell = column->sample->pdata[i];

		if (*cell)
			count_cell(&counts, column, cell);
		counts.compact_dates += is_compact_date(span_of(cell), is_named_date);
	}
	/*
	 * Allow a few bad cells. They are reported later, and must not change how the rest are
	 * read.
	 */
	size_t nearly_all = counts.filled - (counts.filled > 2) - counts.filled / 10;
	bool is_compact = counts.compact_dates >= MAX(nearly_all, 1);
	bool counts_days = counts.round_serials >= nearly_all && counts.long_serials > 1;

	return (struct time_clues){
		.is_epoch = 2 * counts.epochs > counts.filled && !is_compact,
		.is_compact_date = is_compact,
		.is_excel_date = counts.serials >= nearly_all && (is_named_date || counts_days),
		.has_clock =
			2 * counts.clocks > counts.filled || (is_compact && counts.longest > 8),
		.is_ordered = counts.filled == 1 || (counts.rises != counts.falls &&
	                                             2 * MIN(counts.rises, counts.falls) <=
	                                                     MAX(counts.rises, counts.falls)),
		.digits = 2 * counts.all_digits > counts.filled ? counts.longest : 0,
	};
}
