#include "cli/trace_options.h"

#include "cli/terminal.h"
#include "core/value/duration.h"
#include "formats/time/zone.h"

/* Choices are in the order of their enums, which start with "auto". */
const struct command_option trace_options[] = {
	{"time", "COLUMNS",
         .help = "the column of times, by header or number; several are joined, as in "
                 "date,hour",
         .heading = "Reading a trace"},
	{"item", "COLUMNS", .help = "the column of items' names; several are joined"},
	{"value", "COLUMNS", .help = "the column of values; if there are several, each is an item"},
	{"series", "NAME",
         .help = "the item's name, for a file that gives none (by default, the file's name)"},
	{"dates", "auto|dmy|mdy|ymd|yd|yq", "auto",
         .help = "the order of a date like 03/04/21; yd and yq are a year with its day or "
                 "quarter"},
	{"zone", "ZONE",
         .help = "the time zone of times that give none, like UTC, -07:00 or Europe/Paris"},
	{"time-unit", "auto|s|ms|us|ns|m|h|d|excel|year|date", "auto",
         .help = "the unit of a time that is a plain number"},
	{"decimal", "auto|point|comma", "auto", .help = "the decimal mark"},
	{"scale", "FACTOR", .help = "multiply every value by this, exactly"},
	{"skip", "LINES", "0", .help = "how many lines to pass over at the top of each file"},
	{"separator", "CHARACTER", .help = "the character between cells, or \"tab\""},
	{"encoding", "NAME", .help = "the encoding of text that is not UTF-8, like windows-1252"},
	{"missing", "skip|nan", "skip",
         .help = "leave out a cell that has no value, or read it as NaN"},
	{"missing-value", "NUMBERS",
         .help = "the numbers that stand for no value, like -9999; \"none\" says that no others "
                 "do"},
	{"files", "ask|merge|apart", "ask",
         .help = "what to do when files have columns of one name over the same times"},
	{"bad-rows", "stop|skip", "stop", .help = "what to do about a row that cannot be read"},
	{"select", "PATTERN", .help = "keep only the items that match", .repeats = true},
	{"from", "TIME", .help = "leave out the rows before this time"},
	{"to", "TIME", .help = "leave out the rows from this time on"},
	{0},
};

static void note(const char *text)
{
	terminal_note("%s", text);
}

static char separator_option(const struct arguments *arguments)
{
	const char *text = arguments_text(arguments, "separator");

	if (!text)
		return 0;
	if (!strcmp(text, "tab") || !strcmp(text, "\\t"))
		return '\t';
	if (strlen(text) != 1 || strchr("\"\r\n", text[0]))
		arguments_reject(arguments, "--separator takes one character, or \"tab\", not %s",
		                 quote(text).text);
	return text[0];
}

static const char *zone_option(const struct arguments *arguments)
{
	const char *text = arguments_text(arguments, "zone");
	g_autoptr(GTimeZone) zone = text ? zone_new(span_of(text)) : NULL;

	if (text && !zone)
		arguments_reject(arguments,
		                 "--zone takes a zone like UTC, -07:00 or Europe/Paris, not %s",
		                 quote(text).text);
	return text;
}

static struct value scale_option(const struct arguments *arguments)
{
	const char *text = arguments_text(arguments, "scale");
	struct value scale = {0};

	if (text && (!value_parse(&scale, text, strlen(text), NULL) || !value_is_number(&scale)))
		arguments_reject(arguments, "--scale takes a number, like 0.0001, not %s",
		                 quote(text).text);
	return scale;
}

/* Returns NULL if the option was not given. */
static const nanos *time_option(const struct arguments *arguments, const char *option,
                                struct timestamp *timestamp)
{
	const char *text = arguments_text(arguments, option);
	const struct timestamp_style style = {.dates = arguments_choice(arguments, "dates")};
	GError *error = NULL;

	if (!text)
		return NULL;
	if (!duration_parse(text, strlen(text), &timestamp->time, NULL) &&
	    !timestamp_read(timestamp, span_of(text), &style, &error))
		arguments_reject(arguments, "--%s: %s", option, error->message);
	return &timestamp->time;
}

struct trace *trace_options_open(const struct arguments *arguments, GError **error)
{
	const char *const *locations = arguments_operands(arguments, NULL);
	struct timestamp from = {0};
	struct timestamp to = {0};
	const struct trace_settings settings = {
		.time = arguments_text(arguments, "time"),
		.item = arguments_text(arguments, "item"),
		.value = arguments_text(arguments, "value"),
		.name = arguments_text(arguments, "series"),
		.encoding = arguments_text(arguments, "encoding"),
		.zone = zone_option(arguments),
		.skip = (size_t)arguments_integer(arguments, "skip", 0, INT32_MAX),
		.separator = separator_option(arguments),
		.dates = arguments_choice(arguments, "dates"),
		.time_unit = arguments_choice(arguments, "time-unit"),
		.decimal = arguments_choice(arguments, "decimal"),
		.scale = scale_option(arguments),
		.files = (enum same_names)arguments_choice(arguments, "files"),
		.missing_values = arguments_text(arguments, "missing-value"),
		.missing_is_nan = arguments_choice(arguments, "missing"),
		.skips_bad_rows = arguments_choice(arguments, "bad-rows"),
		.select = arguments_texts(arguments, "select"),
		.from = time_option(arguments, "from", &from),
		.to = time_option(arguments, "to", &to),
		.note = note,
	};

	if (!locations[0])
		arguments_reject(arguments, "name a trace: a file, a URL, or - for standard input");
	struct trace *trace = trace_open(locations, &settings, error);

	/*
	 * A --from of "2021" or "10m" counts from 1970, so it would cut nothing from a trace with
	 * recent dates. The user must have meant something else.
	 */
	if (trace && from.time > 0 && !from.has_date && !timestamp_is_recent(from.time) &&
	    timestamp_is_recent(trace_extent(trace).first))
		arguments_reject(arguments,
		                 "the trace has dates, so --from needs one, like 2021-03-04T09:30");
	return trace;
}
