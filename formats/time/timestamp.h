/* Times as people and programs write them. */
#pragma once

#include "base/nanos.h"
#include "core/value/name.h"

enum date_order {
	DATES_UNKNOWN,
	DATES_DMY,
	DATES_MDY,
	DATES_YMD,
	DATES_YD,       /* a year and a day of it */
	DATES_YQ,       /* a year and a quarter */
	DATES_AMBIGUOUS /* a date like 03/04/2021 is then refused */
};

/* What a time that is one plain number stands for. */
enum time_unit {
	UNIT_BY_SIZE, /* seconds, or a smaller unit if there are too many for that */
	UNIT_SECONDS,
	UNIT_MILLISECONDS,
	UNIT_MICROSECONDS,
	UNIT_NANOSECONDS,
	UNIT_MINUTES,
	UNIT_HOURS,
	UNIT_DAYS,
	UNIT_EXCEL, /* days since 1899-12-30 */
	UNIT_YEARS, /* a year and a fraction of it: 1960.25 */
	UNIT_DATE,  /* the digits of a date: 2021, 20210304, 20210304093000 */
};

struct timestamp_style {
	enum date_order dates;
	enum time_unit unit;
	size_t clock_digits; /* of a time of day such as 93000, which may have lost its zeros */
	bool has_zone;       /* the user gave one, so a name like "IST" may be passed over */
};

struct timestamp {
	nanos time;
	enum time_unit unit; /* that it was read in; UNIT_DATE unless it is a count */
	bool has_date;
	bool has_clock;
	bool has_zone;
	uint8_t months; /* 12, 3 or 1 if it names a year, a quarter or a month; else 0 */
};

bool timestamp_read(struct timestamp *timestamp, struct span text,
                    const struct timestamp_style *style, GError **error);

/* Reads 20210304 or 20210304093000; and 2021, 202103 or 2021030409 if it must be a date. */
bool timestamp_read_digits(struct timestamp *timestamp, struct span text, bool is_date);

/* From 1985 to 2045. A number in this range is much more likely a time than anything else. */
static inline bool timestamp_is_recent(nanos time)
{
	return time > 473385600 * SECOND && time < 2366841600 * SECOND;
}
