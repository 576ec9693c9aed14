/* What the store costs publishers that wait for it, and how fast a million items come back. */
#include "bench/support/harness.h"

#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MILLION = 1000000, MOST_CONNECTIONS = 50, SYNCS = 200 };

#define LONGEST_RUN G_TIME_SPAN_SECOND

/* Each connection sends `window` publishes, and then waits for their replies. */
struct way {
	const char *name;
	int items; /* in turn */
	int connections;
	int window;
};

static const struct way waiting_ways[] = {
	{"waits for each reply, 100 items", 100, 1, 1},
	{"waits for each reply, new names", MILLION, 1, 1},
	{"50 that wait for each, new names", MILLION, MOST_CONNECTIONS, 1},
};
static const struct way pipelined = {"a million new names, 10,000 at a time", MILLION, 1, 10000};

static const char *nearcast, *folder;

static double seconds_since(gint64 start)
{
	return (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
}

static struct process *start_source(const char *data)
{
	const char *const words[] = {nearcast, "source", "--listen=127.0.0.1:0",
	                             "--data", data,     NULL};
	struct process *source = harness_spawn("source", words, NULL);
	GError *error = NULL;

	process_await_ready(source, &error);
	harness_check(error);
	return source;
}

static redisContext *connect_to(const struct process *source)
{
	return redisConnect("127.0.0.1", harness_port(source->listen));
}

static void await_replies(redisContext *connection, int count)
{
	for (redisReply *reply; count > 0; count--, freeReplyObject(reply))
		harness_require(redisGetReply(connection, (void **)&reply) == REDIS_OK &&
		                        reply->type == REDIS_REPLY_INTEGER,
		                "a publish failed");
}

/* Stops after a million, or once the time is up. Returns how many it published in a second. */
static double publish(const struct process *source, const struct way *way, gint64 time)
{
	redisContext *connections[MOST_CONNECTIONS];
	gint64 start = g_get_monotonic_time();
	int sent = 0;

	for (int i = 0; i < way->connections; i++)
		connections[i] = connect_to(source);
	while (sent < MILLION && g_get_monotonic_time() - start < time) {
		for (int i = 0; i < way->connections; i++) {
			for (int j = 0; j < way->window; j++, sent++)
				redisAppendCommand(connections[i], "PUBLISH sensors/%d/level %d.25",
				                   sent % way->items, sent);
			redisBufferWrite(connections[i], NULL);
		}
		for (int i = 0; i < way->connections; i++)
			await_replies(connections[i], way->window);
	}
	for (int i = 0; i < way->connections; i++)
		redisFree(connections[i]);
	return sent / seconds_since(start);
}

/* Returns the source that had the store, still running. */
static struct process *compare(const struct way *way, gint64 time, json_object *results)
{
	json_object *row = harness_add_row(results);
	struct process *source = start_source("none");

	json_put_text(row, "publisher", way->name);
	harness_add_figure(row, "a_second_with_none", publish(source, way, time));
	process_free(source);
	harness_empty_folder(folder);
	source = start_source(folder);
	harness_add_figure(row, "with_the_store", publish(source, way, time));
	return source;
}

static void report_time(json_object *results, const char *event, gint64 start, double cpu_seconds)
{
	json_object *row = harness_add_row(results);

	json_put_text(row, "a_million_items", event);
	harness_add_figure(row, "seconds", seconds_since(start));
	harness_add_figure(row, "cpu_seconds", cpu_seconds);
}

static struct process *time_start(const char *event, json_object *results)
{
	gint64 start = g_get_monotonic_time();
	struct process *source = start_source(folder);

	report_time(results, event, start, process_cpu_seconds(source));
	redisContext *connection = connect_to(source);
	redisReply *count = redisCommand(connection, "GET %s", "=count(\"*\")");

	harness_require(count && count->str && strtol(count->str, NULL, 10) == MILLION,
	                "not every value came back");
	freeReplyObject(count);
	redisFree(connection);
	return source;
}

static void time_restarts(struct process *source, json_object *results)
{
	gint64 start = g_get_monotonic_time();
	double used_before = process_cpu_seconds(source);

	kill(source->pid, SIGTERM);
	report_time(results, "stop, just after they were published", start,
	            harness_reap(source).cpu_seconds - used_before);
	process_free(time_start("start after SIGTERM", results));
	process_free(time_start("start after SIGKILL", results));
}

/* No commit can be faster than this. */
static double sync_milliseconds(void)
{
	g_autofree char *path = g_build_filename(folder, "probe", NULL);
	int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
	gint64 start = g_get_monotonic_time();

	for (int i = 0; i < SYNCS; i++)
		harness_require(pwrite(file, &i, sizeof(i), 0) > 0 && fdatasync(file) == 0,
		                "cannot write to the folder");
	close(file);
	return seconds_since(start) * 1000 / SYNCS;
}

int main(int count, char **words)
{
	g_autoptr(json_object) rates = json_object_new_array();
	g_autoptr(json_object) times = json_object_new_array();

	harness_require(count == 3, "usage: store NEARCAST FOLDER");
	nearcast = words[1];
	folder = words[2];
	for (size_t i = 0; i < G_N_ELEMENTS(waiting_ways); i++)
		process_free(compare(&waiting_ways[i], LONGEST_RUN, rates));
	time_restarts(compare(&pipelined, G_MAXINT64, rates), times);
	printf("One sync of the disk takes %.2f ms.\n\n", sync_milliseconds());
	harness_empty_folder(folder);
	harness_print(rates);
	putchar('\n');
	harness_print(times);
	return EXIT_SUCCESS;
}
