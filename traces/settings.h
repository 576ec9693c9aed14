/* The options for reading a trace. Whatever is left zero is worked out from the input. */
#pragma once

#include "formats/number.h"
#include "formats/time/timestamp.h"

/* What to do when columns of several files have one name. */
enum same_names { FILES_ASK, FILES_MERGE, FILES_APART };

struct trace_settings {
	/* Columns, by header or by number from 1, with commas between several. */
	const char *time;
	const char *item;
	const char *value;

	const char *name; /* of a series that the file does not name */
	const char *encoding;
	const char *zone; /* of times that name none, as zone_new() takes it */
	size_t skip;      /* how many lines to pass over at the top of a table */
	char separator;
	enum date_order dates;
	enum time_unit time_unit;
	enum decimal_mark decimal;
	struct value scale;
	enum same_names files;
	/* The numbers that mark a gap, with commas between them. "none" says that no others do. */
	const char *missing_values;
	bool missing_is_nan;
	bool skips_bad_rows;

	const char *const *select; /* patterns of the items to keep; ends with NULL */
	const nanos *from;         /* the first time to keep */
	const nanos *to;           /* the first time to leave out */

	/* Is told how each file was read, and what was left out. */
	void (*note)(const char *text);
};

void trace_note(const struct trace_settings *settings, const char *format, ...) G_GNUC_PRINTF(2, 3);
