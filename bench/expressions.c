/*
 * Publishes a trace to a source with various expressions subscribed, and compares the source's
 * CPU time with that of the same updates when nothing is subscribed.
 *
 * usage: expressions NEARCAST [TRACE]
 */
#include "bench/support/harness.h"

#include <hiredis/hiredis.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { UPDATES = 1000000, BATCH = 1000, ROUNDS = 3, ALERTS = 100000, PORTFOLIO_STOCKS = 50 };

struct workload {
	struct trace *trace;
	size_t items;
	double *first_prices;
	GPtrArray *commands; /* a PUBLISH for each row */
};

struct scene {
	const char *title;
	void (*subscribe)(const struct scene *scene, const struct workload *workload,
	                  GPtrArray *channels);
	const char *before; /* the text around an item's name */
	const char *after;
	double size;
	double gap; /* the share of the price within which there is no alert */
};

struct outcome {
	double seconds_per_update;
	double deliveries_per_pass;
};

static const char *item_name(const struct workload *workload, size_t item)
{
	return trace_item(workload->trace, item).bytes;
}

static void each_item(const struct scene *scene, const struct workload *workload,
                      GPtrArray *channels)
{
	for (size_t item = 0; item < MIN(workload->items, (size_t)scene->size); item++)
		g_ptr_array_add(channels, g_strconcat(scene->before, item_name(workload, item),
		                                      scene->after, NULL));
}

static void as_written(const struct scene *scene, const struct workload *workload G_GNUC_UNUSED,
                       GPtrArray *channels)
{
	g_ptr_array_add(channels, g_strdup(scene->before));
}

static void portfolio(const struct scene *scene, const struct workload *workload,
                      GPtrArray *channels)
{
	GString *text = g_string_new(NULL);

	for (size_t item = 0; item < MIN(workload->items, PORTFOLIO_STOCKS); item++)
		g_string_append_printf(text, "%c100*\"%s\"", item ? '+' : '=',
		                       item_name(workload, item));
	g_ptr_array_add(channels, g_string_free(g_string_append(text, scene->after), false));
}

/* Thresholds lie evenly within a share of each item's first price, on both sides. */
static void alerts(const struct scene *scene, const struct workload *workload, GPtrArray *channels)
{
	for (size_t alert = 0; alert < ALERTS; alert++) {
		size_t item = alert % workload->items;
		double place = 2.0 * (double)alert / ALERTS - 1;
		double offset = copysign(scene->gap, place) + (scene->size - scene->gap) * place;

		g_ptr_array_add(channels,
		                g_strdup_printf("=\"%s\"%c%.6f", item_name(workload, item),
		                                offset < 0 ? '<' : '>',
		                                workload->first_prices[item] * (1 + offset)));
	}
}

static const struct scene scenes[] = {
	{"nothing", each_item, .size = 0},
	{"100,000 alerts 50-90% away", alerts, .size = 0.9, .gap = 0.5},
	{"100,000 alerts 1-50% away", alerts, .size = 0.5, .gap = 0.01},
	{"100,000 alerts within 50%", alerts, .size = 0.5},
	{"100,000 alerts within 10%", alerts, .size = 0.1},
	{"100,000 alerts within 2%", alerts, .size = 0.02},

	{"50 stocks, each @0.05%", each_item, "", "@0.05%", .size = PORTFOLIO_STOCKS},
	{"their portfolio @0.05%", portfolio, .after = "@0.05%"},
	{"sum of all items @0.05%", as_written, .before = "=sum(\"*\")@0.05%"},
	{"10m average of each @0.05%", each_item, "=avg(\"", "\",10m)@0.05%", .size = G_MAXINT},
	{"10m twavg of each @0.05%", each_item, "=twavg(\"", "\",10m)@0.05%", .size = G_MAXINT},
	{"estimate of each, to 0.05%", each_item, "=estimate(\"", "\",0.05%)", .size = G_MAXINT},
};

static struct workload workload_read(const char *path)
{
	const struct trace_recipe recipe = {
		.items = 100, .duration = 3000 * SECOND, .rate = 1, .seed = 1};
	struct workload workload = {.commands = g_ptr_array_new_with_free_func(g_free)};
	GError *error = NULL;
	struct trace_row row;

	workload.trace = harness_open_trace(path, &recipe);
	workload.items = trace_item_count(workload.trace);
	workload.first_prices = g_new0(double, workload.items);
	while (trace_next(workload.trace, &row, &error)) {
		if (workload.first_prices[row.index] == 0)
			workload.first_prices[row.index] = value_to_double(&row.value);
		g_ptr_array_add(
			workload.commands,
			g_strdup_printf("*3\r\n$7\r\nPUBLISH\r\n$%zu\r\n%s\r\n$%d\r\n%s\r\n",
		                        row.item.length, row.item.bytes, row.value.length,
		                        row.value.text));
	}
	harness_check(error);
	return workload;
}

static redisContext *connect_to(const struct process *source)
{
	redisContext *connection = redisConnect("127.0.0.1", harness_port(source->listen));

	harness_require(connection && !connection->err, "cannot connect to the source");
	return connection;
}

/* Reads all that the source has for a connection so far, and counts the messages among it. */
static size_t catch_up(redisContext *connection)
{
	size_t messages = 0;

	redisAppendCommand(connection, "PING");
	for (bool is_pong = false; !is_pong;) {
		void *read;

		harness_require(redisGetReply(connection, &read) == REDIS_OK, connection->errstr);
		const redisReply *reply = read;
		const char *kind = reply->elements ? reply->element[0]->str : reply->str;

		harness_require(reply->type != REDIS_REPLY_ERROR, reply->str);
		is_pong = kind && !g_ascii_strcasecmp(kind, "pong");
		messages += !g_strcmp0(kind, "message");
		freeReplyObject(read);
	}
	return messages;
}

/* Odd passes run backwards, so that prices never jump. Returns the deliveries. */
static size_t publish_pass(const GPtrArray *commands, unsigned pass, redisContext *publisher,
                           redisContext *subscriber)
{
	size_t deliveries = 0;

	for (unsigned row = 1; row <= commands->len; row++) {
		const char *command = commands->pdata[pass % 2 ? commands->len - row : row - 1];

		redisAppendFormattedCommand(publisher, command, strlen(command));
		if (row % BATCH == 0 || row == commands->len) {
			catch_up(publisher);
			deliveries += catch_up(subscriber);
		}
	}
	return deliveries;
}

static struct outcome measure(const char *program, const struct scene *scene,
                              const struct workload *workload)
{
	g_autoptr(GPtrArray) channels = g_ptr_array_new_with_free_func(g_free);
	struct process *source = harness_start_source(program);
	redisContext *publisher = connect_to(source);
	redisContext *subscriber = connect_to(source);
	unsigned passes = UPDATES / workload->commands->len + 1;
	size_t deliveries = 0;

	/* A backward pass leaves every item at its first price. */
	publish_pass(workload->commands, 1, publisher, subscriber);
	scene->subscribe(scene, workload, channels);
	for (unsigned i = 0; i < channels->len; i++) {
		redisAppendCommand(subscriber, "SUBSCRIBE %s", channels->pdata[i]);
		if ((i + 1) % BATCH == 0 || i + 1 == channels->len)
			catch_up(subscriber);
	}
	double start = process_cpu_seconds(source);

	for (unsigned pass = 0; pass < passes; pass++)
		deliveries += publish_pass(workload->commands, pass, publisher, subscriber);
	double seconds = process_cpu_seconds(source) - start;

	redisFree(publisher);
	redisFree(subscriber);
	process_free(source);
	return (struct outcome){seconds / passes / workload->commands->len,
	                        (double)deliveries / passes};
}

static void print_outcomes(const struct outcome *outcomes)
{
	g_autoptr(json_object) results = json_object_new_array();

	for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
		json_object *row = harness_add_row(results);
		double seconds = outcomes[i].seconds_per_update;

		json_put_text(row, "subscribed", scenes[i].title);
		json_put_count(row, "deliveries_a_pass", (uint64_t)outcomes[i].deliveries_per_pass);
		harness_add_figure(row, "cpu_ns_an_update", seconds * SECOND);
		harness_add_figure(row, "percent_of_plain_rate",
		                   100 * outcomes[0].seconds_per_update / seconds);
	}
	harness_print(results);
}

int main(int count, const char **words)
{
	harness_require(count >= 2, "usage: expressions NEARCAST [TRACE]");
	struct workload workload = workload_read(words[2]);
	struct outcome best[G_N_ELEMENTS(scenes)];

	for (int round = 0; round < ROUNDS; round++) {
		fprintf(stderr, "round %d of %d\n", round + 1, ROUNDS);
		for (size_t i = 0; i < G_N_ELEMENTS(scenes); i++) {
			struct outcome outcome = measure(words[1], &scenes[i], &workload);

			if (round == 0 || outcome.seconds_per_update < best[i].seconds_per_update)
				best[i] = outcome;
		}
	}
	printf("%u updates of %zu items a pass; the best of %d rounds\n", workload.commands->len,
	       workload.items, ROUNDS);
	print_outcomes(best);
	g_ptr_array_unref(workload.commands);
	g_free(workload.first_prices);
	trace_free(workload.trace);
	return EXIT_SUCCESS;
}
