#include "formats/time/calendar.h"

#include "common/text.h"
#include "formats/time/tokens.h"

enum {
	JULIAN_1970 = 719163,
	CENTURY_PIVOT = 69, /* as in POSIX: 68 is 2068, and 69 is 1969 */
};

/* Zone names with two common meanings, like IST and CST, are left out. */
static const struct {
	const char *names;
	int hours;
} zones[] = {
	{"z|utc|gmt|ut|wet", 0},
	{"cet|mez|bst|west", 1},
	{"cest|mesz|eet", 2},
	{"eest|msk", 3},
	{"hkt|sgt|awst", 8},
	{"jst|kst", 9},
	{"aest", 10},
	{"aedt", 11},
	{"nzst", 12},
	{"nzdt", 13},
	{"edt", -4},
	{"est|cdt", -5},
	{"mdt", -6},
	{"mst|pdt", -7},
	{"pst|akdt", -8},
	{"akst", -9},
	{"hst", -10},
};

/* In English, German, French, Spanish, Portuguese, Italian and Dutch. */
static const char *const months[] = {
	"jan|january|januar|janv|janvier|ene|enero|janeiro|gen|gennaio|januari",
	"feb|february|februar|févr|février|febrero|fev|fevereiro|febbraio|februari",
	"mar|march|mär|mrz|märz|mars|marzo|março|mrt|maart",
	"apr|april|avr|avril|abr|abril|aprile",
	"may|mai|mayo|maio|mag|maggio|mei",
	"jun|june|juni|juin|junio|junho|giu|giugno",
	"jul|july|juli|juil|juillet|julio|julho|lug|luglio",
	"aug|august|août|ago|agosto|augustus",
	"sep|sept|september|septembre|septiembre|set|setembro|settembre",
	"oct|october|okt|oktober|octobre|octubre|out|outubro|ott|ottobre",
	"nov|november|novembre|noviembre|novembro",
	"dec|december|dez|dezember|déc|décembre|dic|diciembre|dezembro|dicembre",
};

struct parser {
	struct token tokens[TOKEN_ROOM];
	struct token *next;
	const struct timestamp_style *style;
	int64_t year, month, day;
	int64_t later_days; /* to add to that date */
	struct calendar_time time;
};

nanos time_unit_size(enum time_unit unit)
{
	static const nanos sizes[UNIT_DATE + 1] = {0,      SECOND, MILLISECOND, MICROSECOND, 1,
	                                           MINUTE, HOUR,   DAY,         DAY};

	return sizes[unit];
}

static int64_t month_named(const struct token *token)
{
	for (size_t i = 0; !token->digits && token->text.length > 2 && i < G_N_ELEMENTS(months);
	     i++)
		if (text_one_of(token->text, months[i]))
			return (int64_t)i + 1;
	return 0;
}

static bool is_short(const struct token *token)
{
	return token->digits == 1 || token->digits == 2;
}

static bool starts_clock(const struct token *token)
{
	return is_short(token) && token[1].digits && token[1].before == ':';
}

static int64_t year_of(const struct token *token)
{
	if (token->digits == 2)
		return token->number + (token->number < CENTURY_PIVOT ? 2000 : 1900);
	return token->digits == 4 ? token->number : -1;
}

static bool set_date(struct parser *parser, int64_t year, int64_t month, int64_t day, size_t tokens)
{
	parser->year = year;
	parser->month = month;
	parser->day = day;
	parser->next += tokens;
	parser->time.timestamp.has_date = true;
	return true;
}

/* A year, a quarter or a month stands for its first day. `number` counts them from 1. */
static bool set_period(struct parser *parser, int64_t year, int64_t number, uint8_t length,
                       size_t tokens)
{
	parser->time.timestamp.months = length;
	return set_date(parser, year, (number - 1) * length + 1, 1, tokens);
}

/* Reads 20210304 or 20210304093000. A time of day is left in the token, for read_clock(). */
static bool read_compact_date(struct parser *parser)
{
	struct token *token = parser->next;
	int64_t split = power_of_ten(token->digits - 8);
	int64_t date = token->number / split;

	token->number %= split;
	token->digits -= 8;
	return set_date(parser, date / 10000, date / 100 % 100, date % 100, !token->digits);
}

/* 210314, 140321 or 03142021, which only the user can tell apart. */
static bool read_digits_in_order(struct parser *parser)
{
	const struct token *token = parser->next;
	int64_t number = token->number;

	if (parser->style->dates == DATES_YMD)
		return set_date(parser,
		                year_of(&(struct token){.number = number / 10000, .digits = 2}),
		                number / 100 % 100, number % 100, 1);
	size_t digits = token->digits > 6 ? 4 : 2;
	int64_t year =
		year_of(&(struct token){.number = number % power_of_ten(digits), .digits = digits});

	number /= power_of_ten(digits);
	return parser->style->dates == DATES_DMY
	               ? set_date(parser, year, number % 100, number / 100, 1)
	               : set_date(parser, year, number / 100, number % 100, 1);
}

/*
 * Whether the digits follow the order that the user gave. 20210314 starts with the year whatever
 * that order is, because 0314 is not a likely year.
 */
static bool has_digits_in_order(const struct token *token, enum date_order order)
{
	if (!order || order > DATES_YMD)
		return false;
	return token->digits == 5 || token->digits == 6 ||
	       (order != DATES_YMD && token->digits >= 7 && token->digits <= 8 &&
	        token->number % 10000 > 1231);
}

/* 2021, 2021-03, 2021-Q1, 2021M03, 2021Mar, 2021-063 and 2021-03-04. */
static bool read_date_from_year(struct parser *parser)
{
	const struct token *at = parser->next;
	int64_t month = is_short(&at[1]) ? at[1].number : month_named(&at[1]);

	if (!at[1].text.length)
		return set_period(parser, at->number, 1, 12, 1);
	if (parser->style->dates == DATES_YD || (at[1].digits == 3 && at[1].before == '-')) {
		parser->later_days = at[1].number - 1;
		return at[1].number >= 1 &&
		       at[1].number <= 365 + g_date_is_leap_year((GDateYear)MAX(year_of(at), 1)) &&
		       set_date(parser, year_of(at), 1, 1, 2);
	}
	if (parser->style->dates == DATES_YQ && is_short(&at[1]))
		return set_period(parser, at->number, at[1].number, 3, 2);
	if (text_one_of(at[1].text, "q") && is_short(&at[2]))
		return set_period(parser, at->number, at[2].number, 3, 3);
	if (text_one_of(at[1].text, "m") && is_short(&at[2]))
		return set_period(parser, at->number, at[2].number, 1, 3);
	if (!is_short(&at[2]))
		return !at[2].text.length && set_period(parser, at->number, month, 1, 2);
	return set_date(parser, at->number, month, at[2].number, 3);
}

static bool read_unordered_date(struct parser *parser)
{
	const struct token *at = parser->next;

	parser->time.is_unordered = true;
	parser->time.has_dots = at[1].before == '.';
	for (size_t i = 0; i < 3; i++)
		parser->time.fields[i] = at[i].number;
	if (parser->style->dates == DATES_YMD)
		return set_date(parser, year_of(at), at[1].number, at[2].number, 3);
	if (parser->style->dates == DATES_MDY || (!parser->style->dates && at[1].number > 12))
		return set_date(parser, year_of(&at[2]), at[0].number, at[1].number, 3);
	return set_date(parser, year_of(&at[2]), at[1].number, at[0].number, 3);
}

/* Leaves the year 0 if it comes after the time of day, as in "Mar 4 09:30:00 2021". */
static bool read_date(struct parser *parser)
{
	const struct token *at = parser->next;

	if (!at->digits && !at[1].digits)
		return false;
	if (has_digits_in_order(at, parser->style->dates))
		return read_digits_in_order(parser);
	if (at->digits >= 8 && at->digits <= MOST_DIGITS)
		return read_compact_date(parser);
	/* Reads 202103 as a month. 210304 is more likely a date than a month in 2103. */
	if (at->digits == 6 && at->number < 210000 && !at[1].text.length)
		return set_period(parser, at->number / 100, at->number % 100, 1, 1);
	if (at->digits == 4 || (is_short(at) && at[1].digits && parser->style->dates == DATES_YD))
		return read_date_from_year(parser);
	if (month_named(at) && (at[1].digits == 4 || (at[1].before == '-' && !at[2].text.length)))
		return set_period(parser, year_of(&at[1]), month_named(at), 1, 2);
	if (month_named(at) && is_short(&at[1]))
		return is_short(&at[2]) && starts_clock(&at[2])
		               ? set_date(parser, 0, month_named(at), at[1].number, 2)
		               : set_date(parser, year_of(&at[2]), month_named(at), at[1].number,
		                          3);
	if (is_short(at) && month_named(&at[1]))
		return set_date(parser, year_of(&at[2]), month_named(&at[1]), at->number, 3);
	if (is_short(at) && at[1].digits == 4 && at[1].before == '/')
		return set_period(parser, at[1].number, at->number, 1, 2);
	return is_short(at) && is_short(&at[1]) && at[1].before == at[2].before &&
	       read_unordered_date(parser);
}

/* 9, 0930, 093000 or 093000250. Returns how many of the three fields it holds. */
static size_t split_compact_clock(struct parser *parser, const struct token *token, int64_t *fields)
{
	size_t digits = MAX(token->digits, parser->style->clock_digits);
	size_t count = MIN((digits + 1) / 2, 3);
	size_t places = digits > 6 ? (digits - 4) / 3 * 3 : 0;
	int64_t number = token->number / power_of_ten(places);

	parser->time.clock += fraction_of(token->number % power_of_ten(places), places);
	for (size_t i = count; i-- > 1; number /= 100)
		fields[i] = number % 100;
	fields[0] = number;
	return count;
}

static bool read_meridiem(struct parser *parser, int64_t *hour)
{
	unsigned place = !parser->next->text.length
	                         ? 0
	                         : text_one_of(parser->next->text, "a|p|am|pm|vorm|nachm|dop|odp");

	if (!place)
		return true;
	parser->next += place <= 2 && text_one_of(parser->next[1].text, "m") ? 2 : 1;
	bool is_valid = *hour <= 12;

	*hour = *hour % 12 + (place % 2 ? 0 : 12);
	return is_valid;
}

static bool read_clock(struct parser *parser)
{
	const struct token *first = parser->next++;
	int64_t fields[3] = {first->number};
	char separator = parser->next->before;
	size_t count = 1;

	if (first->digits > MOST_DIGITS - 3)
		return false;
	while (count < 3 && is_short(first) && is_short(parser->next) &&
	       parser->next->before == separator && separator != '+' &&
	       (parser->next->digits == 2 || !strchr(".,", separator)))
		fields[count++] = parser->next++->number;
	if (count == 1)
		count = split_compact_clock(parser, first, fields);
	const struct token *rest = parser->next;

	if (count == 3 && rest->digits && (rest->before == '.' || rest->before == ','))
		parser->time.clock += fraction_of(rest->number, parser->next++->digits);
	else if (count == 3 && rest->digits && rest->digits <= 3 &&
	         (rest->before == separator ||
	          (rest->before == ' ' && parser->style->clock_digits == 3)))
		parser->time.clock += parser->next++->number * MILLISECOND;
	if (!read_meridiem(parser, &fields[0]) || fields[0] > 24 || fields[1] > 59 ||
	    fields[2] > 60)
		return false;
	parser->time.clock += fields[0] * HOUR + fields[1] * MINUTE + fields[2] * SECOND;
	parser->time.timestamp.has_clock = true;
	return fields[0] < 24 || parser->time.clock == DAY;
}

static bool looks_like_zone(const struct token *token)
{
	const struct span word = token->text;

	return word.length >= 3 && word.length <= 5 &&
	       g_ascii_isupper(word.bytes[word.length - 1]) && !month_named(token);
}

static nanos read_zone_name(struct parser *parser)
{
	for (size_t i = 0; parser->next->text.length && i < G_N_ELEMENTS(zones); i++) {
		if (text_one_of(parser->next->text, zones[i].names)) {
			parser->next++;
			parser->time.timestamp.has_zone = true;
			return zones[i].hours * HOUR;
		}
	}
	if (parser->time.timestamp.has_clock && looks_like_zone(parser->next))
		parser->time.unknown_zone = parser->next++->text;
	return 0;
}

static bool read_zone(struct parser *parser)
{
	nanos offset = read_zone_name(parser);
	const struct token *at = parser->next;

	if (at->digits && at->digits <= 4 && (at->before == '+' || at->before == '-')) {
		int64_t hours = is_short(at) ? at->number : at->number / 100;
		int64_t minutes = is_short(at) ? 0 : at->number % 100;

		if (is_short(at) && starts_clock(at))
			minutes = (++parser->next)->number;
		parser->next++;
		if (hours > 18 || minutes > 59)
			return false;
		offset = (hours * HOUR + minutes * MINUTE) * (at->before == '-' ? -1 : 1);
		parser->time.timestamp.has_zone = true;
		read_zone_name(parser);
	}
	parser->time.clock -= offset;
	return true;
}

static bool count_days(const struct parser *parser, int64_t *days)
{
	GDate date;

	if (parser->year < 1 || parser->month > 12 || parser->day > 31 ||
	    !g_date_valid_dmy((GDateDay)parser->day, (GDateMonth)MAX(parser->month, 0),
	                      (GDateYear)parser->year))
		return false;
	g_date_clear(&date, 1);
	g_date_set_dmy(&date, (GDateDay)parser->day, (GDateMonth)parser->month,
	               (GDateYear)parser->year);
	*days = (int64_t)g_date_get_julian(&date) - JULIAN_1970 + parser->later_days;
	return true;
}

/*
 * If the user gave a unit, a lone number after the date counts that unit from midnight. A bare
 * midnight, which spreadsheets add to a date, gives way to a time of day that follows it.
 */
static bool read_time_of_day(struct parser *parser)
{
	const struct token *at = parser->next;
	nanos unit = time_unit_size(parser->style->unit);

	if (!at->digits || at->before == '+')
		return true;
	bool has_fraction = at[1].digits && strchr(".,", at[1].before);

	if (!unit || at[1 + has_fraction].text.length)
		return read_clock(parser) &&
		       (parser->time.clock || !starts_clock(at) || parser->next->before != ' ' ||
		        read_time_of_day(parser));
	double count =
		(double)at->number +
		(has_fraction ? nanos_to_seconds(fraction_of(at[1].number, at[1].digits)) : 0);

	parser->next += 1 + has_fraction;
	parser->time.clock = (nanos)MIN(count * (double)unit + 0.5, 1e18);
	return parser->time.timestamp.has_clock = true;
}

static bool read_all(struct parser *parser)
{
	bool is_clock_first = starts_clock(parser->next);

	if (is_clock_first && !(read_clock(parser) && read_zone(parser)))
		return false;
	if (is_clock_first && !parser->next->text.length)
		return true;
	if (!read_date(parser) || (!is_clock_first && !read_time_of_day(parser)))
		return false;
	if (!read_zone(parser))
		return false;
	if (parser->year == 0 && parser->next->digits == 4)
		parser->year = parser->next++->number;
	return !parser->next->text.length && count_days(parser, &parser->time.days);
}

bool calendar_read(struct calendar_time *time, struct span text,
                   const struct timestamp_style *style)
{
	struct parser parser = {.style = style, .time.timestamp.unit = UNIT_DATE};

	parser.next = parser.tokens;
	bool is_read = tokens_split(parser.tokens, text) && read_all(&parser);

	*time = parser.time;
	return is_read;
}

bool calendar_read_zone(nanos *offset, struct span text)
{
	struct parser parser = {.next = parser.tokens};

	if (!tokens_split(parser.tokens, text) || !read_zone(&parser) || parser.next->text.length ||
	    !parser.time.timestamp.has_zone)
		return false;
	*offset = -parser.time.clock;
	return true;
}
