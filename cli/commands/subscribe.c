/* `nearcast subscribe` prints the updates of items. */
#include "cli/client_options.h"
#include "cli/line_output.h"
#include "cli/stop.h"
#include "cli/terminal.h"
#include "core/value/tuple.h"
#include "formats/json/json.h"
#include "ingest/connect.h"
#include "net/http/event.h"
#include "net/io/pace.h"
#include "query/query.h"
#include "traces/writer.h"

#include <unistd.h>

static const struct command_option options[] = {
	{"count", "N", NULL, .help = "end after N updates"},
	{"json", NULL, NULL, .help = "print {\"item\", \"value\", \"time\"} for each update"},
	{"csv", NULL, NULL,
         .help = "print a trace, as time,item,value, which \"nearcast replay\" reads"},
	{"repeats", NULL, NULL,
         .help = "get every value that is published, changed or not; --server must be the "
                 "items' source"},
	{"pattern", NULL, NULL, .help = "take names as patterns even if they have no * or ?"},
	{"pace", "DURATION", "off",
         .help = "get at most one batch of values in this time, with the latest ones"},
	{"only-listed", NULL, NULL, .help = "never move to a node that --server does not list"},
	{0},
};

struct printer {
	void (*print)(struct printer *printer, const struct nearcast_update *update);
	GString *text;
	struct trace_writer *recording;
	nanos recorded_until;
	int64_t remaining;
	bool has_connected;
	bool has_noted_unknown;
	GError *error;
};

static struct span item_of(const struct nearcast_update *update)
{
	return (struct span){update->item, update->item_length};
}

/* The caller clears the reading's value. */
static struct reading reading_of(const struct nearcast_update *update)
{
	struct reading reading = {.time = update->time};

	if (!value_parse_any(&reading.value, (struct span){update->value, update->value_length}))
		reading.value = value_nan;
	return reading;
}

static void print_plain(struct printer *printer, const struct nearcast_update *update)
{
	g_string_append_len(printer->text, update->item, (gssize)update->item_length);
	g_string_append_c(printer->text, '\t');
	g_string_append_len(printer->text, update->value, (gssize)update->value_length);
	g_string_append_c(printer->text, '\n');
}

static void print_json(struct printer *printer, const struct nearcast_update *update)
{
	struct reading reading = reading_of(update);

	http_event_append(printer->text, item_of(update), &reading);
	g_string_append_c(printer->text, '\n');
	value_clear(&reading.value);
}

/*
 * A recorded trace must be in order of time, but updates may not be: first values carry old times,
 * and items arrive by different paths. So a row is never dated before the previous one.
 */
static void print_row(struct printer *printer, const struct nearcast_update *update)
{
	struct reading reading = reading_of(update);

	printer->recorded_until = MAX(printer->recorded_until, reading.time);
	trace_writer_add(printer->recording, printer->recorded_until, item_of(update),
	                 &reading.value);
	value_clear(&reading.value);
}

static void on_update(void *context, const struct nearcast_update *update)
{
	struct printer *printer = context;

	if (printer->remaining == 0)
		return;
	printer->remaining--;
	printer->print(printer, update);
}

static void on_event(void *context, const struct nearcast_event *event)
{
	struct printer *printer = context;

	if (printer->error || printer->remaining == 0)
		return;
	if (event->kind == NEARCAST_EVENT_SUBSCRIPTION_REFUSED)
		error_set(&printer->error, "%s", event->text);
	else if (event->kind == NEARCAST_EVENT_UNKNOWN_ITEM)
		terminal_note("%s; waiting for it", event->text);
	else if (printer->has_connected)
		terminal_note("%s", event->text);
	printer->has_noted_unknown |= event->kind == NEARCAST_EVENT_UNKNOWN_ITEM;
	printer->has_connected |= event->kind == NEARCAST_EVENT_CONNECTED;
}

/* Returns false once nobody reads the output, as after `| head -1`. */
static bool await_updates(struct nearcast *client)
{
	struct nearcast_interest interest = nearcast_interest(client);
	struct pollfd watched[] = {{interest.descriptor, interest.events, 0},
	                           {.fd = STDOUT_FILENO}};

	poll(watched, G_N_ELEMENTS(watched), interest.timeout_ms);
	nearcast_process(client);
	return !watched[1].revents;
}

static bool subscribe(struct nearcast *client, const char *text, bool is_pattern,
                      struct printer *printer)
{
	is_pattern = is_pattern ? !name_is_expression(span_of(text))
	                        : name_looks_like_pattern(span_of(text));
	enum nearcast_result result =
		(is_pattern ? nearcast_subscribe_pattern : nearcast_subscribe)(client, text,
	                                                                       on_update, printer);

	return result != NEARCAST_NO_MEMORY ||
	       error_set(&printer->error, "%s", nearcast_error(client));
}

static void check_subscription(const struct arguments *arguments, const char *text)
{
	struct span item = {.bytes = text};
	struct tolerance tolerance;
	GError *error = NULL;

	if (tolerance_split(text, strlen(text), &item.length, &tolerance, &error) &&
	    name_check(item, &error) && name_is_expression(item))
		g_free(expression_canonical(item, &error));
	if (error)
		arguments_reject(arguments, "%s", error->message);
}

static bool subscribe_all(const struct arguments *arguments, struct nearcast *client,
                          struct printer *printer)
{
	for (const char *const *text = arguments_operands(arguments, NULL); *text; text++) {
		g_autofree char *channel = g_strconcat(
			*text, arguments_given(arguments, "repeats") ? "@all" : "", NULL);

		if (!subscribe(client, channel, arguments_given(arguments, "pattern"), printer))
			return false;
	}
	return true;
}

/* Each batch from the node is written at once, so that nothing lingers in a pipe's buffer. */
static void follow(struct nearcast *client, struct printer *printer)
{
	const volatile sig_atomic_t *stop = stop_on_signal();

	printer->text = g_string_new("");
	FILE *rows = line_output_collector(printer->text);

	if (printer->print == print_row)
		printer->recording = trace_writer_new(rows);
	do {
		if (printer->recording)
			trace_writer_flush(printer->recording);
	} while (line_output_write(printer->text, stop, printer->error ? NULL : &printer->error) &&
	         printer->remaining > 0 && !printer->error && !*stop && await_updates(client));
	g_clear_pointer(&printer->recording, trace_writer_free);
	fclose(rows);
	g_string_free(printer->text, TRUE);
}

static void note_unknown_names(struct nearcast *client, const char *expression)
{
	g_autoptr(json_object) step = NULL;
	const char *json;

	if (nearcast_explain(client, expression, &json) != NEARCAST_OK ||
	    !json_read(span_of(json), &step, NULL))
		return;
	for (size_t i = 0; i < json_count(step, "unknown"); i++)
		terminal_note("the source has never heard of %s",
		              quote(json_element_text(step, "unknown", i)).text);
}

/*
 * The node reports an expression's unknown names after its first value. --count may have ended the
 * command by then, so the names are asked for here.
 */
static void note_all_unknown_names(const struct arguments *arguments, struct nearcast *client)
{
	for (const char *const *text = arguments_operands(arguments, NULL); *text; text++)
		if (name_is_expression(span_of(*text)) && nearcast_server(client))
			note_unknown_names(client, *text);
}

static void check_usage(const struct arguments *arguments)
{
	const char *const *text = arguments_operands(arguments, NULL);

	if (!*text)
		arguments_reject(arguments, "name at least one item, like AAPL@0.05");
	for (; *text; text++) {
		check_subscription(arguments, *text);
		if (arguments_given(arguments, "repeats") && strchr(*text, '@'))
			arguments_reject(arguments, "--repeats takes no tolerance; for a name with "
			                            "an @ in it, write NAME@all instead");
	}
	arguments_reject_both(arguments, "json", "csv");
	arguments_reject_both(arguments, "repeats", "pace");
}

static int read_pace_ms(const struct arguments *arguments)
{
	GError *error = NULL;
	nanos pace = 0;

	if (!pace_parse(span_of(arguments_text(arguments, "pace")), &pace, &error))
		arguments_reject(arguments, "--pace: %s", error->message);
	return (int)(pace / MILLISECOND);
}

static int run(const struct arguments *arguments)
{
	struct printer printer = {
		.print = print_plain,
		.recorded_until = g_get_real_time() * MICROSECOND,
		.remaining = INT64_MAX,
	};
	struct nearcast_options own = {
		.only_listed = arguments_given(arguments, "only-listed") ||
	                       arguments_given(arguments, "repeats"),
		.on_event = on_event,
		.context = &printer,
	};
	int pace_ms = read_pace_ms(arguments);

	check_usage(arguments);
	if (arguments_given(arguments, "json"))
		printer.print = print_json;
	if (arguments_given(arguments, "csv"))
		printer.print = print_row;
	if (arguments_given(arguments, "count"))
		printer.remaining = arguments_integer(arguments, "count", 1, INT64_MAX);
	g_autoptr(nearcast) client = client_options_connect(arguments, own, &printer.error);

	if (client && pace_ms > 0 && nearcast_set_pace(client, pace_ms) != NEARCAST_OK)
		error_set(&printer.error, "%s", nearcast_error(client));
	else if (client && subscribe_all(arguments, client, &printer))
		follow(client, &printer);
	if (printer.remaining == 0 && !printer.has_noted_unknown)
		note_all_unknown_names(arguments, client);
	return printer.error ? terminal_fail(printer.error) : EXIT_SUCCESS;
}

const struct command subscribe_command = {
	.name = "subscribe",
	.summary = "print items and keep them within their tolerances",
	.operands = "ITEM[@TOLERANCE]...",
	.details = "Each line is an item, a tab and a value. A tolerance is an amount like 0.05, "
		   "or a percentage; with none, every change is printed. A name with * or ? is a "
		   "pattern, and one that starts with = is an expression. If the node is lost, "
		   "values go NaN until another node has been found.",
	.example = "nearcast subscribe AAPL@0.05 'home/*@1%'",
	.options = (const struct command_option *const[]){options, client_options, NULL},
	.run = run,
};
