/*
 * Serves one item of a trace over HTTP, sped up, and measures what `nearcast poll` makes of it:
 * adapting its interval, at fixed intervals, and then at the fixed one that costs as many requests.
 */
#include "bench/support/harness.h"
#include "common/address.h"
#include "ingest/connect.h"
#include "lab/fidelity.h"
#include "net/io/loop.h"

#include <event2/buffer.h>
#include <event2/http.h>

enum { SPEED = 100 };

#define LONGEST_STRETCH (6000 * SECOND)

struct contender {
	double shortest; /* seconds of the trace */
	double longest;
	struct run *run;
	size_t copy;
	unsigned requests;
	struct process *child;
};

struct run {
	const char *program;
	const char *tolerance_text;
	struct tolerance tolerance;
	GArray *rows;
	nanos length; /* in the trace's time, like all others here */
	guint next_row;
	gint64 started_at; /* 0 until every contender has a first value */
	size_t unready;
	struct value current;
	struct fidelity *fidelity;
	struct event_base *loop;
};

/* Brings the endpoint's value up to the present, which it returns. */
static nanos advance(struct run *run)
{
	nanos now = run->started_at
	                    ? (g_get_monotonic_time() - run->started_at) * MICROSECOND * SPEED
	                    : 0;

	for (; run->next_row < run->rows->len; run->next_row++) {
		const struct trace_row *row =
			&g_array_index(run->rows, struct trace_row, run->next_row);

		if (row->time > now)
			break;
		run->current = row->value;
		fidelity_note_source(run->fidelity, 0, &row->value, row->time);
	}
	if (now >= run->length)
		event_base_loopbreak(run->loop);
	return now;
}

static void on_request(struct evhttp_request *request, void *context)
{
	struct contender *contender = context;

	contender->requests += advance(contender->run) > 0;
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s",
	                    contender->run->current.text);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_update(void *context, const struct nearcast_update *update)
{
	struct contender *contender = context;
	struct run *run = contender->run;
	struct value value = value_nan;

	value_parse(&value, update->value, update->value_length, NULL);
	fidelity_note_copy(run->fidelity, contender->copy, &value, advance(run));
	if (!run->started_at && --run->unready == 0)
		run->started_at = g_get_monotonic_time();
}

static void enter(struct contender *contender, struct evhttp *site, const char *port,
                  struct nearcast *client)
{
	struct run *run = contender->run;

	contender->copy = fidelity_add_copy(run->fidelity, 0, 0, &run->tolerance);
	g_autofree char *path = g_strdup_printf("/%zu", contender->copy);
	g_autofree char *url = g_strconcat("http://127.0.0.1:", port, path, NULL);
	g_autofree char *shortest =
		g_strdup_printf("--min-interval=%fs", contender->shortest / SPEED);
	g_autofree char *longest =
		g_strdup_printf("--max-interval=%fs", contender->longest / SPEED);

	evhttp_set_cb(site, path, on_request, contender);
	nearcast_subscribe(client, path, on_update, contender);
	const char *words[] = {run->program,
	                       "poll",
	                       url,
	                       shortest,
	                       longest,
	                       "--prefix",
	                       path,
	                       "--tolerance",
	                       run->tolerance_text,
	                       "--server",
	                       nearcast_server(client),
	                       NULL};

	contender->child = harness_spawn("poll", words, NULL);
}

static void measure(struct run run, struct contender *contenders, size_t count,
                    json_object *results)
{
	struct process *source = harness_start_source(run.program);
	struct nearcast *client =
		connect_to_node(&(struct nearcast_options){.servers = source->listen}, NULL);
	struct evhttp *site = evhttp_new(run.loop);
	struct address address = address_of_socket(
		evhttp_bound_socket_get_fd(evhttp_bind_socket_with_handle(site, "127.0.0.1", 0)));

	run.fidelity = fidelity_new(1, 1);
	run.unready = count;
	fidelity_set_period(run.fidelity, 0, run.length);
	nearcast_attach(client, run.loop);
	for (size_t i = 0; i < count; i++) {
		contenders[i].run = &run;
		enter(&contenders[i], site, address.port, client);
	}
	event_base_dispatch(run.loop);
	for (struct contender *each = contenders; each < contenders + count; each++) {
		json_object *row = harness_add_row(results);

		json_put_text(row, "interval",
		              each->shortest < each->longest ? "adaptive" : "fixed");
		harness_add_figure(row, "from_seconds", each->shortest);
		harness_add_figure(row, "to_seconds", each->longest);
		json_put_count(row, "requests", each->requests);
		harness_add_figure(row, "fidelity_loss_percent",
		                   fidelity_copy_loss_percent(run.fidelity, each->copy));
		process_free(each->child);
	}
	fidelity_free(run.fidelity);
	evhttp_free(site);
	nearcast_free(client);
	process_free(source);
}

/* Takes `item`, or else the first, and counts its times from its first row. */
static bool load(struct run *run, struct trace *trace, const char *item, GError **error)
{
	struct trace_row row;
	nanos first = 0;

	item = *item ? item : trace_item(trace, 0).bytes;
	while (trace_next(trace, &row, error)) {
		if (strcmp(row.item.bytes, item) != 0)
			continue;
		first = run->rows->len ? first : row.time;
		row.time -= first;
		run->length = MIN(row.time, LONGEST_STRETCH);
		g_array_append_val(run->rows, row);
	}
	printf("%s@%s%s, %.0f s at %d times its speed\n", item, run->tolerance_text,
	       trace_is_synthetic(trace) ? " (synthetic)" : "", nanos_to_seconds(run->length),
	       SPEED);
	trace_free(trace);
	return !*error &&
	       (run->length > 0 || error_set(error, "the trace has no rows of that item"));
}

int main(int count, char **words)
{
	const struct trace_recipe recipe = {
		.items = 1, .duration = LONGEST_STRETCH, .rate = 1, .seed = 1};
	struct contender first[] = {{.shortest = 1, .longest = 30},
	                            {.shortest = 1, .longest = 1},
	                            {.shortest = 30, .longest = 30}};
	g_autoptr(json_object) results = json_object_new_array();
	GError *error = NULL;

	harness_require(count == 5,
	                "usage: poll NEARCAST TRACE ITEM TOLERANCE; the middle two may be empty");
	struct run run = {words[1], words[4],
	                  .rows = g_array_new(FALSE, FALSE, sizeof(struct trace_row)),
	                  .loop = precise_events_new()};

	if (load(&run, harness_open_trace(words[2], &recipe), words[3], &error))
		tolerance_parse(&run.tolerance, words[4], strlen(words[4]), &error);
	harness_check(error);
	g_setenv("no_proxy", "127.0.0.1", TRUE);
	measure(run, first, G_N_ELEMENTS(first), results);
	double mean = nanos_to_seconds(run.length) / first[0].requests;

	measure(run, &(struct contender){.shortest = mean, .longest = mean}, 1, results);
	harness_print(results);
	g_array_unref(run.rows);
	event_base_free(run.loop);
	return EXIT_SUCCESS;
}
