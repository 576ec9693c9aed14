/*
 * What each way to publish and to subscribe costs the client, beside hiredis and redis-cli doing
 * the same at the same node. Each client is a process, charged its own CPU time from its start.
 * The source's cost and the elapsed time show how well it serves publishers that people really use.
 */
#include "bench/support/harness.h"
#include "ingest/connect.h"

#include <hiredis/hiredis.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { UPDATES = 3000000, ITEMS = 100, PRICES = 997, WINDOW = 4096 };

struct way {
	const char *name;
	void (*run)(void);   /* a copy of this program calls it, in a process of its own */
	const char *command; /* or else sh runs this, with nearcast as $0 and the address as $1 */
	const char *input;   /* how each line of its stdin starts, or NULL */
	unsigned lines_per_update; /* 0 if it prints only their count */
};

static const char *source_address;
static char items[ITEMS][8];
static char prices[PRICES][8];

static const char *item_at(int index)
{
	return index < UPDATES ? items[index % ITEMS] : "last";
}

static const char *price_at(int index)
{
	return prices[index % PRICES];
}

static struct nearcast *connect_library(void)
{
	return connect_to_node(&(struct nearcast_options){.servers = source_address}, NULL);
}

static redisContext *connect_hiredis(void)
{
	return redisConnect("127.0.0.1", harness_port(source_address));
}

static void publish_with_library(void)
{
	struct nearcast *client = connect_library();

	for (int i = 0; i <= UPDATES; i++) {
		while (nearcast_unconfirmed(client) >= WINDOW)
			nearcast_wait(client, -1);
		if (nearcast_publish(client, item_at(i), price_at(i)) != NEARCAST_OK)
			_exit(EXIT_FAILURE);
	}
	_exit(nearcast_flush(client));
}

static void take_reply(redisContext *client)
{
	redisReply *reply;

	if (redisGetReply(client, (void **)&reply) != REDIS_OK || reply->type == REDIS_REPLY_ERROR)
		_exit(EXIT_FAILURE);
	freeReplyObject(reply);
}

static void publish_with_hiredis(void)
{
	redisContext *client = connect_hiredis();

	for (int sent = 0, answered = 0; sent <= UPDATES;) {
		redisAppendCommandArgv(client, 3,
		                       (const char *[]){"PUBLISH", item_at(sent), price_at(sent)},
		                       NULL);
		if (++sent % WINDOW == 0 || sent > UPDATES)
			for (; answered < sent; answered++)
				take_reply(client);
	}
	_exit(EXIT_SUCCESS);
}

static void count_update(const char *item)
{
	static unsigned count;

	if (++count == 1 || item[0] == 'l')
		dprintf(STDOUT_FILENO, "%u %s\n", count, item);
}

static void on_update(void *context, const struct nearcast_update *update)
{
	(void)context;
	count_update(update->item);
}

static void subscribe_with_library(void)
{
	struct nearcast *client = connect_library();

	nearcast_subscribe_pattern(client, "*", on_update, NULL);
	while (nearcast_wait(client, -1) == NEARCAST_OK)
		continue;
}

static void subscribe_with_hiredis(void)
{
	redisContext *client = connect_hiredis();
	redisReply *reply;

	freeReplyObject(redisCommand(client, "PSUBSCRIBE *"));
	for (; redisGetReply(client, (void **)&reply) == REDIS_OK; freeReplyObject(reply))
		count_update(reply->element[2]->str);
}

enum side { PUBLISHER, SUBSCRIBER, SIDES };

static const struct way ways[][SIDES] = {
	{{"nearcast_publish()", publish_with_library, NULL, NULL, 0},
         {"nearcast_subscribe_pattern()", subscribe_with_library, NULL, NULL, 0}},
	{{"hiredis", publish_with_hiredis, NULL, NULL, 0},
         {"hiredis", subscribe_with_hiredis, NULL, NULL, 0}},
	{{"publish", NULL, "exec \"$0\" publish --server $1", "", 0},
         {"subscribe", NULL, "exec \"$0\" subscribe '*' --server $1", NULL, 1}},
	{{"redis-cli --pipe", NULL, "exec redis-cli -p ${1#*:} --pipe >/dev/null", "PUBLISH ", 0},
         {"redis-cli psubscribe", NULL, "exec redis-cli -p ${1#*:} psubscribe '*'", NULL, 4}},
	{{"replay --speed max", NULL, "exec \"$0\" replay - --speed max --server $1 2>/dev/null",
          "0,", 0},
         {"subscribe --json", NULL, "exec \"$0\" subscribe '*' --json --server $1", NULL, 1}},
};

/*
 * Returns a file in memory with a line for each update, which begins with `start`. If `start` ends
 * in a comma, the file is a CSV trace.
 */
static int write_input(const char *start)
{
	int file = memfd_create("input", MFD_CLOEXEC);
	FILE *out = fdopen(dup(file), "w");
	bool is_trace = g_str_has_suffix(start, ",");

	if (is_trace)
		fputs("time,item,value\n", out);
	for (int i = 0; i <= UPDATES; i++)
		fprintf(out, "%s%s%c%s\n", start, item_at(i), is_trace ? ',' : ' ', price_at(i));
	fclose(out);
	lseek(file, 0, SEEK_SET);
	return file;
}

/* Starts ways[pair][side]. */
static struct process *start(size_t pair, enum side side, const char *program)
{
	const struct way *way = &ways[pair][side];
	g_autofree char *number = g_strdup_printf("%zu", pair * SIDES + side);
	const char *const call[] = {"/proc/self/exe", "--way", number, source_address, NULL};
	const char *const shell[] = {"sh", "-c", way->command, program, source_address, NULL};
	const struct process_options options = {.input_file =
	                                                way->input ? write_input(way->input) : 0};
	struct process *process = harness_spawn(way->name, way->run ? call : shell, &options);

	if (way->input)
		close(options.input_file);
	return process;
}

/* The part of a process that start() made to call a way's function. */
static int run_way(const char *number_text, const char *address)
{
	size_t number = strtoul(number_text, NULL, 10), pair = number / SIDES;

	harness_require(pair < G_N_ELEMENTS(ways) && ways[pair][number % SIDES].run, "no such way");
	source_address = address;
	ways[pair][number % SIDES].run();
	return EXIT_FAILURE;
}

/* Reads up to the line that has `text`. Returns how many updates that was. */
static double read_until(const struct way *way, FILE *output, const char *text)
{
	char line[256];

	for (double lines = 1; fgets(line, sizeof(line), output); lines++)
		if (strstr(line, text))
			return way->lines_per_update ? lines / way->lines_per_update
			                             : strtod(line, NULL);
	g_error("%s ended early", way->name);
}

static void report(json_object *row, const char *job, struct process *client, double updates)
{
	json_put_text(row, "job", job);
	json_put_text(row, "client", client->name);
	json_put_count(row, "updates", (uint64_t)updates);
	harness_add_figure(row, "million_a_cpu_second",
	                   updates / harness_reap(client).cpu_seconds / 1e6);
}

static void measure(size_t pair, const char *program, const struct process *source,
                    json_object *results)
{
	g_autoptr(nearcast) client = connect_library();

	harness_require(client && !nearcast_publish(client, "first", "0") &&
	                        !nearcast_flush(client),
	                "cannot publish to the source");
	struct process *subscriber = start(pair, SUBSCRIBER, program);
	FILE *output = fdopen(dup(subscriber->output), "r");

	read_until(&ways[pair][SUBSCRIBER], output, "first");
	struct process *publisher = start(pair, PUBLISHER, program);
	gint64 started = g_get_monotonic_time();
	/* A slow subscriber skips values, so it is credited only with those that arrive. */
	double arrived = read_until(&ways[pair][SUBSCRIBER], output, "last");
	double microseconds = (double)(g_get_monotonic_time() - started);
	json_object *row = harness_add_row(results);

	kill(subscriber->pid, SIGKILL);
	report(row, "publish", publisher, UPDATES);
	harness_add_figure(row, "at_the_source", UPDATES / process_cpu_seconds(source) / 1e6);
	harness_add_figure(row, "million_a_second", UPDATES / microseconds);
	report(harness_add_row(results), "subscribe", subscriber, arrived);
	fclose(output);
}

int main(int count, char **words)
{
	g_autoptr(json_object) results = json_object_new_array();

	for (int i = 0; i < PRICES; i++) {
		g_snprintf(items[i % ITEMS], sizeof(*items), "S%03d", i % ITEMS);
		g_snprintf(prices[i], sizeof(*prices), "%d.%02d", 100 + i / 100, i % 100);
	}
	if (count == 4 && g_str_equal(words[1], "--way"))
		return run_way(words[2], words[3]);
	harness_require(count == 2, "usage: clients NEARCAST");
	for (size_t pair = 0; pair < G_N_ELEMENTS(ways); pair++) {
		struct process *source = harness_start_source(words[1]);

		source_address = source->listen;
		measure(pair, words[1], source, results);
		process_free(source);
	}
	harness_print(results);
	return EXIT_SUCCESS;
}
