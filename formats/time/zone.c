#include "formats/time/zone.h"

#include "common/text.h"
#include "formats/time/calendar.h"

/* A name, with any offset or second name after it, as in "CET/CEST". */
static const char abbreviation[] =
	"(GMT/)?([ECMP][SD]T|[EP]PT|[CE]ES?T|MES?Z|[ABHIJKL]ST|MSK|HKT|SGT|"
	"(AE|AW|AK|NZ|SA)[SD]T)( ?[+-] ?\\d[\\d:]*|/\\w+)?";

static const char place[] = "(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|"
			    "Pacific|(?-i:Canada|Etc|US))/[\\w/+-]+";

/* In the header of a time: a name in brackets, or a last word like "BRT". "(HH:MM)" is neither. */
static const char unknown_name[] =
	"(?<=[(\\[])(?!ISO|UT\\b|(?i:yy|dd|hh|mm|start|end))[A-Z][A-Za-z .]+(?=[)\\]])|"
	"(?<=[a-z][ _])[A-Z]{2,3}T$";

/* GLib would also take the path of any file, or a rule like "ABC5", so only places reach it. */
GTimeZone *zone_new(struct span text)
{
	g_autofree char *name = text_copy(text);
	nanos offset;

	if (calendar_read_zone(&offset, text))
		return g_time_zone_new_offset((gint32)(offset / SECOND));
	return g_regex_match_simple("^[A-Za-z]+(/[\\w+-]+)+$", name, G_REGEX_RAW, 0)
	               ? g_time_zone_new_identifier(name)
	               : NULL;
}

static char *find_first(const char *pattern, const char *text, bool is_prose)
{
	g_autofree char *word = g_strdup_printf("(?<![A-Za-z])(%s)(?![A-Za-z])", pattern);
	g_autoptr(GRegex) regex =
		g_regex_new(word, G_REGEX_RAW | (is_prose ? 0 : G_REGEX_CASELESS), 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

/* UTC comes last, as a title may give the time of the download in UTC and the rows in another. */
char *zone_find(const char *text, bool is_prose)
{
	static const char *const patterns[] = {
		"(UTC|GMT) ?[+-] ?\\d[\\d:]*",
		place,
		"(?<=[ (])[+-](\\d\\d:\\d\\d|[01]\\d[03]0(?=\\)))(?![:\\d])",
		abbreviation,
		"(?-i:[ECP]T)|(?i)(Eastern|Central|Mountain|Pacific|Standard|Daylight|Summer) Time",
		"(?i)local ?time|ortszeit",
		"(?i:times? (are |in )+)\\K(?!UTC|GMT|ISO)(?-i:[A-Z]{3,4})",
		"UTC|GMT",
	};
	char *found = NULL;

	for (size_t i = 0; !found && i < G_N_ELEMENTS(patterns); i++)
		found = find_first(patterns[i], text, is_prose);
	return found || is_prose ? found : find_first(unknown_name, text, true);
}

static nanos to_utc_as(GTimeZone *zone, GTimeType type, nanos local)
{
	gint64 seconds = local / SECOND;

	return local -
	       g_time_zone_get_offset(zone, g_time_zone_adjust_time(zone, type, &seconds)) * SECOND;
}

nanos zone_to_utc(GTimeZone *zone, nanos local, nanos near)
{
	nanos summer = to_utc_as(zone, G_TIME_TYPE_DAYLIGHT, local);
	nanos winter = to_utc_as(zone, G_TIME_TYPE_STANDARD, local);

	return near < summer + (winter - summer) / 2 ? summer : winter;
}
