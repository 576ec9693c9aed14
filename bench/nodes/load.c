#include "bench/nodes/load.h"

#include "bench/nodes/checker.h"
#include "bench/nodes/client_pool.h"
#include "bench/nodes/prices.h"

enum {
	BATCH = 64,    /* updates to a write, when they are not paced */
	WINDOW = 4096, /* updates in flight */
	PROBE_EVERY = 64,
	PACED_PROBE_EVERY = 10,
	TRACE_PROBE_STRIDE = 100,
	MAX_UNACKNOWLEDGED = 256,
	QUIET_MILLISECONDS = 50,
	WIDE_TOLERANCE = 100000,
};
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

static const char item_prefix[] = "SYM", probe_name[] = "probing";

struct load_run {
	const struct shape *shape;
	const struct broker *broker;
	struct client_pool *pool; /* the subscribers, then the publisher */
	struct checker *checker;
	struct prices *prices;
	GString *text;
	unsigned probe_stride; /* every Nth subscriber follows the probe */
	size_t *probes_seen;   /* for each subscriber */
	GArray *probe_times;
	GArray *latencies;
	uint64_t updates, owed, deliveries;
};

static void take_probe(struct load_run *run, size_t subscriber, struct span value)
{
	size_t count = digits_read(&value.bytes, value.bytes + value.length);

	if (count <= run->probes_seen[subscriber] || count > run->probe_times->len) {
		client_pool_fail(run->pool, "a probe came out of order");
		return;
	}
	gint64 latency = run->pool->read_at - g_array_index(run->probe_times, gint64, count - 1);

	run->probes_seen[subscriber] = count;
	g_array_append_val(run->latencies, latency);
}

static void take_message(void *context, size_t subscriber, const struct frame *message)
{
	struct load_run *run = context;
	const char *number = message->channel + strlen(item_prefix);

	run->deliveries++;
	if (message->channel[0] == probe_name[0])
		take_probe(run, subscriber, message->payload);
	else if (!checker_note_delivered(run->checker, subscriber,
	                                 digits_read(&number, message->payload.bytes),
	                                 message->payload))
		client_pool_fail(run->pool, "a subscriber got what it had not asked for");
}

static struct span item_name(struct load_run *run, size_t item)
{
	g_string_assign(run->text, item_prefix);
	digits_append(run->text, item, 4);
	return (struct span){run->text->str, run->text->len};
}

static void await_acknowledgements(struct client_pool *pool, size_t allowed)
{
	while (pool->unacknowledged > allowed && !pool->error)
		if (!client_pool_poll(pool, PATIENCE / G_TIME_SPAN_MILLISECOND))
			client_pool_fail(pool, "a subscription was never acknowledged");
}

static char *tolerance_suffix(const struct load_run *run, unsigned subscriber)
{
	if (run->shape->has_distinct_tolerances)
		return g_strdup_printf("@%u", WIDE_TOLERANCE + subscriber);
	if (run->shape->tolerance && run->broker->cluster)
		return g_strconcat("@", run->shape->tolerance, NULL);
	return g_strdup("");
}

static void add_subscriber(struct load_run *run, unsigned subscriber, size_t first)
{
	const struct shape *shape = run->shape;
	g_autofree char *suffix = tolerance_suffix(run, subscriber);
	struct tolerance tolerance;

	tolerance_split(suffix, strlen(suffix), &(size_t){0}, &tolerance, NULL);
	checker_add_subscriber(run->checker, subscriber, first, &tolerance);
	client_pool_connect(run->pool, subscriber, run->broker->subscribe_port, run->broker->tls);
	if (shape->pace && run->broker->cluster)
		g_string_append_printf(run->pool->output, "CLIENT PACE %s\r\n", shape->pace);
	for (size_t i = 0; i < (shape->uses_pattern ? 1 : shape->items_per_subscriber); i++) {
		item_name(run, (first + i) % shape->items);
		if (shape->uses_pattern)
			g_string_printf(run->text, "%s*", item_prefix);
		client_pool_subscribe(run->pool, g_string_append(run->text, suffix)->str);
	}
	if (subscriber % run->probe_stride == 0)
		client_pool_subscribe(run->pool, probe_name);
	client_pool_send(run->pool, subscriber);
}

static void add_subscribers(struct load_run *run)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (unsigned i = 0; i < run->shape->subscribers; i++) {
		add_subscriber(run, i, g_rand_int(random) % run->shape->items);
		await_acknowledgements(run->pool, MAX_UNACKNOWLEDGED);
	}
	await_acknowledgements(run->pool, 0);
}

static void publish(struct load_run *run, size_t item, struct span value)
{
	run->owed += checker_note_published(run->checker, item, value);
	client_pool_publish(run->pool, item_name(run, item), value);
}

static void publish_probe(struct load_run *run, gint64 due)
{
	g_array_append_val(run->probe_times, due);
	digits_append(g_string_truncate(run->text, 0), run->probe_times->len, 1);
	client_pool_publish(run->pool, span_of(probe_name), span_of(run->text->str));
	run->owed += (run->shape->subscribers - 1) / run->probe_stride + 1;
}

static size_t probes_in_flight(const struct load_run *run)
{
	size_t least = run->probe_times->len;

	for (size_t i = 0; i < run->shape->subscribers; i += run->probe_stride)
		least = MIN(least, run->probes_seen[i]);
	return run->probe_times->len - least;
}

/*
 * Without a set rate, the window starts small and grows as probes arrive. A full window from the
 * start would take a slow server minutes to drain.
 */
static bool has_room(const struct load_run *run, size_t window)
{
	size_t in_flight = probes_in_flight(run), arrived = run->probe_times->len - in_flight;

	return in_flight < window && (run->shape->rate || in_flight < arrived);
}

/* Waits until the last probe has arrived, all is quiet and every copy is right. */
static void drain(struct load_run *run)
{
	struct client_pool *pool = run->pool;
	gint64 start = g_get_monotonic_time();

	publish_probe(run, start);
	client_pool_send(pool, run->shape->subscribers);
	while (!pool->error && (client_pool_poll(pool, QUIET_MILLISECONDS) ||
	                        probes_in_flight(run) || checker_wrong_copies(run->checker)))
		if (g_get_monotonic_time() > MAX(start, pool->read_at) + PATIENCE)
			client_pool_fail(pool, "some copies were left wrong");
}

static void publish_first_values(struct load_run *run)
{
	size_t publisher = run->shape->subscribers;

	client_pool_connect(run->pool, publisher, run->broker->publish_port, run->broker->tls);
	for (size_t item = 0; item < run->shape->items; item++) {
		publish(run, item, prices_first(run->prices, item));
		if (item % BATCH == 0) {
			client_pool_send(run->pool, publisher);
			client_pool_poll(run->pool, 0);
		}
	}
	drain(run);
}

static void publish_batch(struct load_run *run, unsigned size, unsigned probe_every, gint64 due)
{
	for (unsigned i = 0; i < size; i++) {
		size_t item;

		if (++run->updates % probe_every == 0) {
			publish_probe(run, due);
			continue;
		}
		struct span value = prices_next(run->prices, &item);

		publish(run, item, value);
	}
	client_pool_send(run->pool, run->shape->subscribers);
}

/* Latency counts from when an update was due, so that a stall cannot hide the wait it causes. */
static void publish_updates(struct load_run *run)
{
	unsigned rate = run->shape->rate, probe_every = rate ? PACED_PROBE_EVERY : PROBE_EVERY;
	gint64 start = g_get_monotonic_time();
	gint64 end = start + (gint64)(run->shape->seconds * G_TIME_SPAN_SECOND);

	for (gint64 now = start; now < end && !run->pool->error; now = g_get_monotonic_time()) {
		gint64 due = rate ? start + (gint64)run->updates * G_TIME_SPAN_SECOND / rate : now;

		if (due <= now && has_room(run, WINDOW / probe_every))
			publish_batch(run, rate ? 1 : BATCH, probe_every, due);
		else
			client_pool_poll(run->pool, 0);
	}
}

static int compare_times(const void *a, const void *b)
{
	return (*(const gint64 *)a > *(const gint64 *)b) -
	       (*(const gint64 *)a < *(const gint64 *)b);
}

static gint64 percentile_99(GArray *times)
{
	g_array_sort(times, compare_times);
	return times->len > 0 ? g_array_index(times, gint64, times->len * 99UL / 100) : 0;
}

static void measure_setup(struct load_run *run, struct outcome *outcome)
{
	struct usage empty = broker_usage(run->broker);

	add_subscribers(run);
	g_usleep(run->shape->idle_seconds * G_USEC_PER_SEC);
	outcome->subscriber_bytes = broker_usage(run->broker).bytes - empty.bytes;
	publish_first_values(run);
	outcome->setup_bytes = broker_usage(run->broker).bytes - empty.bytes;
	outcome->setup_cpu_seconds = broker_usage(run->broker).cpu_seconds - empty.cpu_seconds;
}

static void measure_publishing(struct load_run *run, struct outcome *outcome)
{
	struct usage before = broker_usage(run->broker);
	gint64 start = g_get_monotonic_time();
	GArray *latencies = g_array_set_size(run->latencies, 0);

	run->owed = run->deliveries = run->pool->message_bytes = 0;
	publish_updates(run);
	drain(run);
	outcome->cpu_seconds = broker_usage(run->broker).cpu_seconds - before.cpu_seconds;
	outcome->wall_seconds = (double)(run->pool->read_at - start) / G_TIME_SPAN_SECOND;
	outcome->updates = (double)run->updates;
	outcome->owed = (double)run->owed;
	outcome->deliveries = (double)run->deliveries;
	outcome->bytes = (double)run->pool->message_bytes;
	outcome->p99_milliseconds = (double)percentile_99(latencies) / G_TIME_SPAN_MILLISECOND;
}

/*
 * The probe has as many subscribers as an ordinary item. Where tolerances filter out most updates
 * it has fewer, so that its deliveries do not dominate the cost.
 */
static unsigned probe_stride(const struct shape *shape)
{
	if (shape->has_distinct_tolerances)
		return shape->subscribers;
	if (shape->trace)
		return TRACE_PROBE_STRIDE;
	return shape->items / shape->items_per_subscriber;
}

bool load_run(const struct shape *shape, const struct broker *broker, struct outcome *outcome,
              GError **error)
{
	struct load_run run = {
		.shape = shape,
		.broker = broker,
		.pool = client_pool_new(broker->protocol, shape->subscribers + 1, take_message,
	                                &run),
		.checker =
			checker_new(shape->items, shape->subscribers, shape->items_per_subscriber),
		.prices = prices_new(shape->items, shape->trace),
		.text = g_string_new(""),
		.probe_stride = probe_stride(shape),
		.probes_seen = g_new0(size_t, shape->subscribers),
		.probe_times = g_array_new(FALSE, FALSE, sizeof(gint64)),
		.latencies = g_array_new(FALSE, FALSE, sizeof(gint64)),
	};

	measure_setup(&run, outcome);
	measure_publishing(&run, outcome);
	bool is_right = !run.pool->error || error_set(error, "%s", run.pool->error->message);

	client_pool_free(run.pool);
	checker_free(run.checker);
	prices_free(run.prices);
	g_string_free(run.text, TRUE);
	g_free(run.probes_seen);
	g_array_unref(run.probe_times);
	g_array_unref(run.latencies);
	return is_right;
}
