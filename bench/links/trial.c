#include "bench/links/trial.h"

#include "bench/links/servers.h"
#include "bench/support/harness.h"
#include "lab/fidelity.h"
#include "net/io/loop.h"
#include "net/server.h"

#include <math.h>

/* Mosquitto drops what is published before its bridge is up, so this item tests the path first. */
#define PROBE "probe"
#define PROBE_INTERVAL (200 * MILLISECOND)
#define PATIENCE (30 * SECOND)
#define SECONDS_OF_REST 1.0

struct reader {
	struct trial *trial;
	size_t first_copy;
	bool *holds_number; /* for each item */
	bool is_reached;
};

static nanos now(void)
{
	return g_get_monotonic_time() * MICROSECOND;
}

/* Adds the time since the last call to the totals. It comes before every change to the meter. */
static nanos advance(struct trial *trial)
{
	nanos time = now();
	double seconds = nanos_to_seconds(time - trial->totals_time);
	double share = seconds / (double)trial->copies;
	size_t violations = fidelity_violations(trial->meter);

	trial->totals.seconds += seconds;
	trial->totals.seconds_lost += share * (double)violations;
	trial->totals.seconds_nan += share * (double)trial->nan_copies;
	trial->good_since = violations ? NEVER : MIN(trial->good_since, trial->totals_time);
	trial->totals_time = time;
	return time;
}

static void note_age(struct trial *trial, const struct value *value, nanos time)
{
	long change = workload_counter_change(value);

	if (change < 0)
		return;
	harness_require(change < trial->publish_times->len, "read a value that was not published");
	double age = nanos_to_seconds(time - g_array_index(trial->publish_times, nanos, change));

	g_array_append_val(trial->ages, age);
}

static void on_value(void *context, struct span name, struct span text)
{
	struct reader *reader = context;
	struct trial *trial = reader->trial;
	g_autofree char *key = g_strndup(name.bytes, name.length);
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(trial->item_numbers, key));
	nanos time = advance(trial);
	struct value value;

	/* Server-Sent Events spell NaN as null. */
	if (!value_parse(&value, text.bytes, text.length, NULL))
		value = value_nan;
	bool is_number = value_is_number(&value);

	if (number == 0) {
		trial->readers_unreached -= is_number && !reader->is_reached;
		reader->is_reached |= is_number;
		return;
	}
	fidelity_note_copy(trial->meter, reader->first_copy + number - 1, &value, time);
	trial->nan_copies += reader->holds_number[number - 1];
	trial->nan_copies -= is_number;
	reader->holds_number[number - 1] = is_number;
	trial->totals.delivered += is_number;
	if (trial->ages && is_number)
		note_age(trial, &value, time);
}

/* Mosquitto has no tolerances, so its publisher applies the reader's, as a deadband. */
static nanos publish(struct trial *trial, size_t number, const char *text)
{
	const struct followed_item *item = workload_item(&trial->workload, number);
	nanos time = advance(trial);
	struct value value;

	value_parse(&value, text, strlen(text), NULL);
	fidelity_note_source(trial->meter, number, &value, time);
	bool is_due = !tolerance_is_met(&item->tolerance, &trial->deadbands[number], &value);

	if (is_due)
		trial->deadbands[number] = value;
	trial->totals.offered += is_due;
	if (is_due || trial->plan->system == NEARCAST)
		client_publish(trial->publisher, item->name, text);
	return time;
}

static void on_alarm(evutil_socket_t unused, short what, void *events)
{
	(void)unused;
	(void)what;
	event_base_loopbreak(events);
}

static void run_until(struct trial *trial, nanos time)
{
	struct timeval wait = timeval_from_nanos(time - now());

	evtimer_add(trial->alarm, &wait);
	event_base_dispatch(trial->events);
}

static struct client *connect_to(struct trial *trial, int server, struct reader *reader)
{
	const struct plan *plan = trial->plan;
	struct client_options options = {
		.protocol = plan->system == NEARCAST ? &resp_protocol : &mqtt_protocol,
		.host = network_host(server_side(server)),
		.port = FIRST_PORT + server,
		.uses_tls = plan->tls,
		.on_value = reader ? on_value : NULL,
		.context = reader,
	};

	if (reader && plan->streams) {
		options.protocol = &stream_protocol;
		options.port = HTTP_PORT;
	}
	network_enter(&trial->network, reader ? FAR : NEAR);
	return client_connect(trial->events, &options);
}

static void add_reader(struct trial *trial, int server)
{
	size_t items = trial->workload.items->len;
	g_autoptr(GPtrArray) channels = g_ptr_array_new();
	struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){trial, trial->copies, g_new0(bool, items), false};
	for (size_t number = 0; number < items; number++) {
		const struct followed_item *item = workload_item(&trial->workload, number);

		fidelity_add_copy(trial->meter, 0, number, &item->tolerance);
		g_ptr_array_add(channels,
		                trial->plan->system == NEARCAST ? item->subscription : item->name);
	}
	g_ptr_array_add(channels, PROBE);
	client_subscribe(connect_to(trial, server, reader), channels);
	trial->copies += items;
	trial->nan_copies += items;
	trial->readers_unreached++;
}

static void await_path(struct trial *trial)
{
	for (nanos limit = now() + PATIENCE; trial->readers_unreached > 0 && now() < limit;) {
		client_publish(trial->publisher, PROBE, "1");
		run_until(trial, now() + PROBE_INTERVAL);
	}
}

static struct trial *trial_new(const struct plan *plan, struct workload workload)
{
	struct trial *trial = g_new(struct trial, 1);
	size_t items = workload.items->len;

	*trial = (struct trial){.plan = plan,
	                        .workload = workload,
	                        .events = precise_events_new(),
	                        .item_numbers = g_hash_table_new(g_str_hash, g_str_equal),
	                        .deadbands = g_new0(struct value, items),
	                        .publish_times = g_array_new(FALSE, FALSE, sizeof(nanos)),
	                        .meter = fidelity_new(1, items),
	                        .good_since = NEVER,
	                        .totals_time = now()};
	trial->alarm = evtimer_new(trial->events, on_alarm, trial->events);
	for (size_t number = 0; number < items; number++)
		g_hash_table_insert(trial->item_numbers, workload_item(&workload, number)->name,
		                    GSIZE_TO_POINTER(number + 1));
	return trial;
}

struct trial *trial_start(const struct plan *plan, struct workload workload)
{
	struct trial *trial = trial_new(plan, workload);

	network_open(&trial->network, plan);
	if (!plan->starts_fast)
		network_set_rate(&trial->network, plan->rates[0]);
	nanos start = now();

	trial->servers = servers_start(plan, &trial->network);
	trial->publisher = connect_to(trial, 0, NULL);
	for (int server = MIN(1, plan->repositories); server <= plan->repositories; server++)
		add_reader(trial, server);
	await_path(trial);
	for (size_t number = 0; number < workload.items->len; number++)
		publish(trial, number, workload_item(&workload, number)->first_value);
	trial->startup_seconds = nanos_to_seconds(now() - start);
	trial->startup_seconds += trial_await_good(trial, SECONDS_OF_REST);
	if (plan->starts_fast)
		network_set_rate(&trial->network, plan->rates[0]);
	return trial;
}

struct totals trial_play(struct trial *trial, double seconds)
{
	const GArray *changes = trial->workload.changes;
	struct totals before = trial_totals(trial);
	nanos end = now() + nanos_from_seconds(seconds);

	if (!trial->play_start)
		trial->play_start = now();
	while (trial->publish_times->len < changes->len) {
		const struct recorded_row *change =
			&g_array_index(changes, struct recorded_row, trial->publish_times->len);
		nanos due = trial->play_start + change->time;

		if (due > end)
			break;
		if (due > now())
			run_until(trial, due);
		nanos time = publish(trial, change->item, change->value);

		g_array_append_val(trial->publish_times, time);
	}
	run_until(trial, end);
	return trial_totals_since(trial, &before);
}

double trial_await_good(struct trial *trial, double hold)
{
	nanos start = now();

	for (nanos time; (time = advance(trial)) - nanos_from_seconds(hold) < trial->good_since;) {
		if (time - start > PATIENCE)
			return NAN;
		run_until(trial, time + 10 * MILLISECOND);
	}
	return nanos_to_seconds(MAX(trial->good_since - start, 0));
}

struct totals trial_totals(struct trial *trial)
{
	advance(trial);
	for (enum side side = NEAR; side < SIDES; side++)
		trial->totals.sent[side] = network_sent(&trial->network, side);
	return trial->totals;
}

struct totals trial_totals_since(struct trial *trial, const struct totals *earlier)
{
	struct totals totals = trial_totals(trial);

	totals.seconds -= earlier->seconds;
	totals.seconds_lost -= earlier->seconds_lost;
	totals.seconds_nan -= earlier->seconds_nan;
	totals.offered -= earlier->offered;
	totals.delivered -= earlier->delivered;
	for (enum side side = NEAR; side < SIDES; side++) {
		totals.sent[side].bytes -= earlier->sent[side].bytes;
		totals.sent[side].packets -= earlier->sent[side].packets;
	}
	return totals;
}
