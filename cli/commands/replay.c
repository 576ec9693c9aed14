/* `nearcast replay` publishes a trace on its own schedule. */
#include "cli/client_options.h"
#include "cli/terminal.h"
#include "cli/trace_options.h"
#include "formats/json/json.h"

#include <inttypes.h>
#include <math.h>

enum { ROWS_PER_POLL = 4096 };

static const struct command_option options[] = {
	{"speed", "X|max", "1",
         .help = "how many times faster than it happened to replay the trace"},
	{0},
};

struct replay {
	struct trace *trace;
	struct publisher *publisher;
	struct trace_extent extent;
	bool *is_defined; /* for each of the trace's items, whether the source defines it */
	double speed;     /* infinite for max */
	nanos start;
	nanos now; /* when the clock was last read */

	/* The rows of one instant, which are published together. */
	struct trace_row *rows;
	struct nearcast_pair *pairs;
	size_t count;
};

static double seconds_into(const struct replay *replay, nanos time)
{
	return (double)((fixed)time - replay->extent.first) / (double)SECOND / replay->speed;
}

/* Drives the publisher until the deadline at most. A deadline of 0 only polls it. */
static bool wait_and_show_progress(struct replay *replay, nanos deadline, GError **error)
{
	double length = seconds_into(replay, replay->extent.last);
	bool is_well = publisher_wait(replay->publisher, NULL, deadline, error);

	replay->now = publisher_clock();
	double by_clock = length > 0 ? nanos_to_seconds(replay->now - replay->start) / length : 1;

	terminal_progress("replay",
	                  deadline ? by_clock : MIN(by_clock, trace_progress(replay->trace)));
	return is_well;
}

/* Rows are due at times counted from the start, so that delays do not add up. */
static bool await_row(struct replay *replay, const struct trace_row *row, GError **error)
{
	const double century = 100 * 365 * 86400.0;
	nanos due =
		replay->start + nanos_from_seconds(fmin(seconds_into(replay, row->time), century));

	while (replay->now < due)
		if (!wait_and_show_progress(replay, due, error))
			return false;
	return true;
}

static bool send_instant(struct replay *replay, GError **error)
{
	size_t count = replay->count;

	replay->count = 0;
	return count == 0 ||
	       (await_row(replay, &replay->rows[0], error) &&
	        publisher_send_by_owner(replay->publisher, replay->pairs, count, error));
}

static bool take_row(struct replay *replay, const struct trace_row *row, GError **error)
{
	if (replay->is_defined[row->index])
		return true;
	if (replay->count > 0 &&
	    (row->time != replay->rows[0].time || replay->count == NEARCAST_MAX_TOGETHER) &&
	    !send_instant(replay, error))
		return false;
	struct trace_row *kept = &replay->rows[replay->count];

	*kept = *row;
	replay->pairs[replay->count++] = (struct nearcast_pair){kept->item.bytes, kept->value.text};
	return true;
}

/* A recording of everything has the defined items too. The source works those out again. */
static void find_defined_items(struct replay *replay)
{
	g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(json_object) status = NULL;
	const char *text;

	if (nearcast_status(replay->publisher->client, NULL, &text) != NEARCAST_OK ||
	    !json_read(span_of(text), &status, NULL))
		return;
	for (size_t i = 0; i < json_count(status, "defined"); i++)
		g_hash_table_add(defined, (char *)json_element_text(status, "defined", i));
	for (size_t i = 0; i < trace_item_count(replay->trace); i++) {
		const char *name = trace_item(replay->trace, i).bytes;

		replay->is_defined[i] = g_hash_table_contains(defined, name);
		if (replay->is_defined[i])
			terminal_note("left out %s, which the source defines", quote(name).text);
	}
}

static bool play(struct replay *replay, GError **error)
{
	struct trace_row row;

	find_defined_items(replay);
	publisher_hold(replay->publisher, NEVER);
	replay->extent = trace_extent(replay->trace);
	replay->start = replay->now = publisher_clock();
	for (uint64_t count = 1; trace_next(replay->trace, &row, error); count++)
		if (!take_row(replay, &row, error) ||
		    (count % ROWS_PER_POLL == 0 && !wait_and_show_progress(replay, 0, error)))
			return false;
	return !*error && send_instant(replay, error) &&
	       publisher_finish(replay->publisher, NEARCAST_HOLD_NOTHING, error);
}

static int run(const struct arguments *arguments)
{
	bool is_max = !g_ascii_strcasecmp(arguments_text(arguments, "speed"), "max");
	struct replay replay = {
		.speed = is_max ? INFINITY : arguments_number(arguments, "speed", 1e-6, 1e12),
	};
	GError *error = NULL;

	replay.trace = trace_options_open(arguments, &error);
	if (!replay.trace)
		return terminal_fail(error);
	g_autoptr(publisher_type) publisher = replay.publisher =
		client_options_publisher(arguments, &error);

	replay.is_defined = g_new0(bool, trace_item_count(replay.trace));
	replay.rows = g_new(struct trace_row, NEARCAST_MAX_TOGETHER);
	replay.pairs = g_new(struct nearcast_pair, NEARCAST_MAX_TOGETHER);
	if (publisher && play(&replay, &error))
		terminal_note("replayed %" PRIu64 " rows in %.2f s", replay.extent.rows,
		              nanos_to_seconds(publisher_clock() - replay.start));
	g_free(replay.is_defined);
	g_free(replay.rows);
	g_free(replay.pairs);
	trace_free(replay.trace);
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}

const struct command replay_command = {
	.name = "replay",
	.summary = "publish a trace at its own pace, or any other",
	.operands = "TRACE...",
	.details = "A TRACE is anything that \"nearcast trace\" reads. The whole of it is checked "
		   "before its first row is published. Rows of the same time are published as "
		   "one instant. If the command is killed, its items go NaN.",
	.example = "nearcast replay prices.csv --speed 60",
	.options = (const struct command_option *const[]){options, client_options, trace_options,
                                                          NULL},
	.run = run,
};
