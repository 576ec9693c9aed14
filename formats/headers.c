#include "formats/headers.h"

#include "common/text.h"

static const char time_names[] =
	"time|date|timestamp|datetime|dateandtime|ts|epoch|unix|unixtime|unixtimestamp|utc|gmttime|"
	"localtime|timeutc|dateutc|opentime|timeopen|transacttime|tsevent|tradedate|lastchanged|"
	"timeperiod|observationdate|createdat|snappedat|elapsed|seconds|millis|yyyymmdd|datum|zeit|"
	"zeitstempel|fecha|дата|日期";

static const char *const time_parts[TIME_PARTS] = {
	[PART_YEAR] = "year|yr|yyyy|yy|jahr|jaar|année|año|ano|anno|rok|vuosi",
	[PART_MONTH] = "month|mo|mon|mm|m|quarter|qtr|period|monat|maand|mois|mes|mês|mese|miesiąc|"
		       "kuukausi",
	[PART_DAY] = "day|dy|dd|d|date|tag|dag|jour|día|dia|giorno|dzień|päivä",
	[PART_DAY_OF_YEAR] = "doy|dayofyear|yday|yearday|jday|julianday|julday|jd",
	[PART_HOUR] = "hour|hr|hh|hhmm|hrmn|mst|pst|cst|est|hst|time|timeofday|timem|hora|horautc|"
		      "heure|stunde|zeit|"
		      "uhrzeit|uur",
	[PART_MINUTE] = "minute|min|mn|mm",
	[PART_SECOND] = "second|sec|ss",
	[PART_MILLISECOND] = "millisecond|ms|msec",
};

/* In the order of enum time_unit. */
static const char *const time_units[] = {
	"s|sec|secs|seconds",
	"ms|msec|millis|milliseconds",
	"us|µs|usec|micros|microseconds",
	"ns|nsec|nanos|nanoseconds",
	"min|mins|minutes",
	"h|hr|hrs|hours",
	"days",
	NULL,
};

/* In the order of enum value_name. */
static const char *const value_names[] = {
	("close|closelast|closeprice|closingprice|priceclose|closing|bidclose|closebid|bidc|midc|"
         "schluss|schlusskurs|zamkniecie|cierre|clôture|chiusura|fechamento|收盘|收盘价|終値|종가"),
	"adjclose|adjustedclose",
	("price|tradeprice|priceusd|px|prc|kurs|preis|prix|precio|zuletzt|dernier|ultimo|último|"
         "Último|Şimdi|Цена"),
	"bid|bidprice|bestbid|bestbidprice|bidpx|bidpx00",
	"last|lastprice|ltp|settle|nav|netassetvalue",
	"value|values|val|obsvalue|datavalue|reading|state|wert|valor|valeur",
	NULL,
};

/* In the order of enum item_name. */
static const char *const item_names[] = {
	("item|symbol|ticker|sym|symroot|tscode|entityid|statisticid|instrument|instrumentid|"
         "instid|productid|pair|currencypair|seriesid|serieskey|key|topic|isin|secid|security|"
         "stock"),
	("field|metric|series|sensor|sensorid|sensorname|tag|tagname|channel|variable|parameter|"
         "signal|asset|coin|market|code|name"),
	("measurement|device|deviceid|devicename|station|stationid|stationsid|stn|node|nodeid|"
         "host|instance|location|room|site|siteid|siteno"),
	"id|s",
	NULL,
};

struct span header_leaf(const char *path)
{
	const char *dot = strrchr(path, '.');

	if (!dot || !dot[1])
		return span_of(path);
	/* The dot in "4. close" ends a number, but that in "Prev. Close" an abbreviation. */
	bool is_numbered = (dot > path && g_ascii_isdigit(dot[-1])) ||
	                   (dot > path + 1 && g_ascii_isdigit(dot[-2]));

	return span_of(dot[1] != ' ' || is_numbered ? dot + 1 : path);
}

char *header_key(struct span text)
{
	GString *key = g_string_new(NULL);

	for (size_t i = 0; i < text.length; i++)
		if (g_ascii_isalnum(text.bytes[i]) || (unsigned char)text.bytes[i] >= 0x80)
			g_string_append_c(key, g_ascii_tolower(text.bytes[i]));
	return g_string_free(key, FALSE);
}

bool header_is_normal(const struct span *cells, size_t count)
{
	unsigned found = 0;

	for (size_t i = 0; count == 3 && i < count; i++)
		found |= 1U << text_one_of(cells[i], "time|item|value");
	return found == (1U << 1 | 1U << 2 | 1U << 3);
}

bool header_is(const char *header, const char *words)
{
	const char *bracket = *header ? strpbrk(header + 1, "([") : NULL;
	g_autofree char *key = header_key(
		bracket && bracket[1] != ']' ? span_between(header, bracket) : span_of(header));

	return text_one_of(span_of(key), words);
}

bool header_ends_in(const char *header, const char *words)
{
	return header_is(header, words) || header_is(header_leaf(header).bytes, words);
}

static unsigned rank_among(const char *header, const char *const *lists)
{
	for (unsigned i = 0; lists[i]; i++)
		if (header_ends_in(header, lists[i]))
			return i + 1;
	return 0;
}

static bool is_letter(char character)
{
	return g_ascii_isalpha(character) || (unsigned char)character >= 0x80;
}

struct span header_find_word(const char *header, const char *words)
{
	for (const char *at = header; *at;) {
		const char *start = at++;

		while (is_letter(*start) && is_letter(*at) &&
		       !(g_ascii_islower(at[-1]) && g_ascii_isupper(*at)))
			at++;
		if (text_one_of(span_between(start, at), words))
			return span_between(start, at);
	}
	return (struct span){0};
}

enum time_name header_time_rank(const char *header)
{
	if (header_ends_in(header, time_names))
		return TIME_NAME_EXACT;
	if (header_find_word(header,
	                     "time|date|timestamp|datetime|epoch|elapsed|ts|start|begin|von|anfang")
	            .bytes ||
	    header_ends_in(header, "period|lastupdated|year|month|day|quarter"))
		return TIME_NAME_PARTLY;
	return header_ends_in(header, "t|dt|ms|sec|secs") ? TIME_NAME_LETTER : TIME_NAME_NONE;
}

bool header_is_part(const char *header, enum time_part part)
{
	return header_ends_in(header, time_parts[part]);
}

bool header_is_zone(const char *header)
{
	g_autofree char *key = header_key(span_of(header));

	return strstr(key, "timezone") || strstr(key, "zeitzone") || strstr(key, "utcoffset") ||
	       strstr(key, "gmtoffset") || header_find_word(header, "tz").bytes;
}

enum time_unit header_time_unit(const char *header)
{
	for (unsigned i = 0; time_units[i]; i++)
		if (header_find_word(header_leaf(header).bytes, time_units[i]).bytes)
			return UNIT_SECONDS + i;
	return UNIT_BY_SIZE;
}

enum value_name header_value_rank(const char *header)
{
	/* "Adj.Close" must not be taken for a path that ends in "Close". */
	if (header_is(header, value_names[VALUE_NAME_ADJUSTED - 1]))
		return VALUE_NAME_ADJUSTED;
	return rank_among(header, value_names);
}

bool header_is_generic(const char *header)
{
	return header_value_rank(header) ||
	       header_ends_in(header,
	                      "open|high|low|ask|askprice|mid|vwap|volume|vol|size|amount|qty|"
	                      "quantity|rate|data|o|h|l|c|p|v|y|0");
}

enum item_name header_item_rank(const char *header)
{
	return rank_among(header, item_names);
}
