#include "formats/time/timestamp.h"

#include "common/text.h"
#include "core/value/value.h"
#include "formats/time/calendar.h"
#include "formats/time/tokens.h"

enum { EXCEL_1970 = 25569 };

static enum time_unit unit_by_size(fixed count)
{
	enum time_unit unit = UNIT_SECONDS;

	for (fixed most = FIXED_ONE * 10000000000; unit < UNIT_NANOSECONDS; most *= 1000, unit++)
		if (count < most && count > -most)
			break;
	return unit;
}

static bool set_time(struct timestamp *timestamp, fixed time, struct span text, GError **error)
{
	if (time <= -NEVER || time >= NEVER)
		return error_set(error, "the time %s is outside the years 1678 to 2261",
		                 quote_span(text).text);
	timestamp->time = (nanos)time;
	return true;
}

static fixed time_of_year(fixed count)
{
	const int year = (int)CLAMP(count / FIXED_ONE, 1, 9999);
	g_autoptr(GDateTime) start = g_date_time_new_utc(year, 1, 1, 0, 0, 0);
	const fixed days = 365 + g_date_is_leap_year((GDateYear)year);

	return (fixed)g_date_time_to_unix(start) * SECOND +
	       count % FIXED_ONE * days * DAY / FIXED_ONE;
}

static bool read_count(struct timestamp *timestamp, const struct value *count, enum time_unit unit,
                       struct span text, GError **error)
{
	*timestamp = (struct timestamp){.unit = unit ? unit : unit_by_size(count->amount)};
	nanos size = time_unit_size(timestamp->unit);
	fixed time = CLAMP(count->amount / FIXED_ONE, -NEVER, NEVER) * size +
	             count->amount % FIXED_ONE * size / FIXED_ONE;

	/* A spreadsheet rounds its fractions of a day, so take the nearest millisecond. */
	if (unit == UNIT_EXCEL)
		time = (time + MILLISECOND / 2) / MILLISECOND * MILLISECOND - EXCEL_1970 * DAY;
	else if (unit == UNIT_YEARS)
		time = time_of_year(count->amount);
	return set_time(timestamp, time, text, error);
}

/* Adds up the digits at the front, and passes over them. */
static inline uint64_t take_digits(const char **at, const char *end)
{
	uint64_t number = 0;

	for (uint64_t digit; *at < end && (digit = (unsigned char)**at - (uint64_t)'0') <= 9; ++*at)
		number = number * 10 + digit;
	return number;
}

/* A fast path for plain seconds, as nearcast writes them. It avoids a 128-bit division. */
static bool read_seconds(struct span text, nanos *time)
{
	const char *at = text.bytes, *end = at + text.length;
	uint64_t whole = take_digits(&at, at + MIN(text.length, MOST_DIGITS));

	if (at == text.bytes || whole >= NEVER / SECOND || (at < end && *at++ != '.') ||
	    end - at > 9)
		return false;
	size_t places = (size_t)(end - at);

	*time = (nanos)whole * SECOND + fraction_of((int64_t)take_digits(&at, end), places);
	return at == end;
}

static bool read_written(struct timestamp *timestamp, struct span text,
                         const struct timestamp_style *style, GError **error)
{
	static const char *const orders[] = {
		"", " with the day first", " with the month first", " with the year first", "", "",
		""};
	struct calendar_time time;
	bool is_parsed = calendar_read(&time, text, style);
	bool can_swap =
		time.fields[0] <= 12 && time.fields[1] <= 12 && time.fields[0] != time.fields[1];

	if (time.is_unordered && (style->dates == DATES_AMBIGUOUS || (!style->dates && can_swap)))
		return error_set(
			error,
			"%s is ambiguous, as no date shows which of day, month and year comes "
			"first; pass --dates dmy, --dates mdy or --dates ymd",
			quote_span(text).text);
	if (!is_parsed)
		return error_set(error, "%s is not a time%s", quote_span(text).text,
		                 time.is_unordered ? orders[style->dates]
		                                   : ", like 2021-03-04T09:30:00Z or 1614850200.5");
	if (time.unknown_zone.bytes && !time.timestamp.has_zone && !style->has_zone)
		return error_set(error,
		                 "the zone %s is unknown, or has several meanings; for a trace, "
		                 "pass --zone with one like -07:00 or Europe/Paris",
		                 quote_span(time.unknown_zone).text);
	*timestamp = time.timestamp;
	return set_time(timestamp, (fixed)time.days * DAY + time.clock, text, error);
}

bool timestamp_read_digits(struct timestamp *timestamp, struct span text, bool is_date)
{
	bool is_long =
		text.length == 8 || text.length == 12 || text.length == 14 || text.length == 17;
	bool is_short = text.length == 4 || text.length == 6 ||
	                (text.length == 10 && strncmp(text.bytes, "19", 2) >= 0);

	return (is_long || (is_short && is_date)) && text_is_digits(text) &&
	       read_written(timestamp, text, &(struct timestamp_style){0}, NULL);
}

bool timestamp_read(struct timestamp *timestamp, struct span text,
                    const struct timestamp_style *style, GError **error)
{
	struct value count;

	*timestamp = (struct timestamp){.unit = UNIT_SECONDS};
	if (style->unit <= UNIT_SECONDS && read_seconds(text, &timestamp->time))
		return true;
	if (style->unit != UNIT_DATE && value_parse(&count, text.bytes, text.length, NULL) &&
	    value_is_number(&count))
		return read_count(timestamp, &count, style->unit, text, error);
	return read_written(timestamp, text, style, error);
}
