/* Dates and times of day as they are written. */
#pragma once

#include "formats/time/timestamp.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

struct calendar_time {
	struct timestamp timestamp; /* its `time` is not set */
	int64_t days;               /* since 1970 */
	nanos clock;                /* since that day's midnight in UTC */
	struct span unknown_zone;   /* a name like "IST", which is not applied */

	/* Of a date like 03/04/2021, which does not show its order. Set even if it is invalid. */
	bool is_unordered;
	bool has_dots;
	int64_t fields[3];
};

/* With no order in the style, the day comes first unless it cannot. */
bool calendar_read(struct calendar_time *time, struct span text,
                   const struct timestamp_style *style);

/* Reads a zone alone, like "EST" or "GMT-07:00". Sets the offset only on success. */
bool calendar_read_zone(nanos *offset, struct span text);

/* Returns 0 for UNIT_BY_SIZE, UNIT_YEARS and UNIT_DATE, which have no fixed size. */
nanos time_unit_size(enum time_unit unit);
