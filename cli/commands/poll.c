/* `nearcast poll` publishes the numbers of an HTTP endpoint. */
#include "cli/client_options.h"
#include "cli/ingest_command.h"
#include "ingest/poller.h"

static const struct command_option options[] = {
	{"tolerance", "TOLERANCE", "0", .help = "how far the items may drift between requests"},
	{"min-interval", "DURATION", "1s", .help = "the shortest time between two requests"},
	{"max-interval", "DURATION", "30s",
         .help = "the longest time between two requests, unless the server asks for more"},
	{"stale-after", "DURATION", "5s",
         .help = "make the items NaN once requests have failed for this long"},
	{"field", "[ITEM=]NAME", NULL,
         .help = "publish only this number, under the name ITEM if that is given", .repeats = true},
	{"item", "KEY", NULL, .help = "the key or column that names each record"},
	{"value", "KEY", NULL, .help = "the key or column to take from each record"},
	{"decimal", "auto|point|comma", "auto", .help = "the decimal mark of numbers in text"},
	{"header", "'NAME: TEXT'", NULL, .help = "send this header", .repeats = true},
	{"endpoint-ca", "FILE", NULL,
         .help = "for https, trust these authorities instead of the system's"},
	{"request-timeout", "DURATION", "30s", .help = "give up a request after this long"},
	{"once", NULL, NULL, .help = "ask once, and leave the values in place"},
	{0},
};

static bool fill(const void *poller, struct outbox *outbox, GError **error)
{
	return poller_run(poller, outbox, error);
}

static void read_intervals(const struct arguments *arguments, struct poller_options *poller)
{
	nanos shortest = arguments_duration(arguments, "min-interval");
	nanos longest = arguments_duration(arguments, "max-interval");

	/* If only one limit was given, the other's default is moved so as not to contradict it. */
	poller->shortest_interval =
		arguments_given(arguments, "min-interval") ? shortest : MIN(shortest, longest);
	poller->longest_interval =
		arguments_given(arguments, "max-interval") ? longest : MAX(shortest, longest);
	if (poller->shortest_interval < MILLISECOND ||
	    poller->shortest_interval > poller->longest_interval)
		arguments_reject(arguments, "--min-interval takes from 1ms up to --max-interval");
}

static void check_headers(const struct arguments *arguments, const char *const *headers)
{
	for (; *headers; headers++)
		if (!strchr(*headers, ':') || strpbrk(*headers, "\r\n"))
			arguments_reject(arguments,
			                 "--header takes one line, like 'X-Api-Key: 1234'");
}

static int run(const struct arguments *arguments)
{
	const char *tolerance = arguments_text(arguments, "tolerance");
	GError *error = NULL;
	struct poller_options poller = {
		.endpoint.url = ingest_command_url(arguments),
		.endpoint.authorities = arguments_text(arguments, "endpoint-ca"),
		.endpoint.timeout = arguments_duration(arguments, "request-timeout"),
		.endpoint.headers = arguments_texts(arguments, "header"),
		.selection.item = arguments_text(arguments, "item"),
		.selection.value = arguments_text(arguments, "value"),
		.selection.fields = arguments_texts(arguments, "field"),
		.selection.decimal = (enum decimal_mark)arguments_choice(arguments, "decimal"),
		.stale_after = arguments_duration(arguments, "stale-after"),
		.is_once = arguments_given(arguments, "once"),
	};

	if (!tolerance_parse(&poller.tolerance, tolerance, strlen(tolerance), &error))
		arguments_reject(arguments, "--tolerance: %s", error->message);
	read_intervals(arguments, &poller);
	if (!arguments_given(arguments, "request-timeout"))
		poller.endpoint.timeout = MAX(poller.endpoint.timeout, poller.stale_after);
	check_headers(arguments, poller.endpoint.headers);
	return ingest_command_run(arguments, fill, &poller, poller.is_once);
}

const struct command poll_command = {
	.name = "poll",
	.summary = "publish the numbers of a JSON or CSV endpoint",
	.operands = "URL",
	.details = "Each number is named by its path, like data.price, or by its record's "
		   "symbol, name or id. Requests come more often while the numbers move, and "
		   "less often while they rest. The items go NaN when the endpoint fails, and "
		   "when this command ends.",
	.example = "nearcast poll http://boiler.local/status --field boiler=sensors.temp "
		   "--tolerance 0.5",
	.options = (const struct command_option *const[]){options, ingest_options, client_options,
                                                          NULL},
	.run = run,
};
