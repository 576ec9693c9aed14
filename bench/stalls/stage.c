#include "bench/stalls/stage.h"

#include "bench/support/harness.h"

enum { TICK_MICROSECONDS = 50000, PATIENCE_SECONDS = 600 };

/* The nodes are idle when they use no more than this share of a core each. */
static const double idle_load = 0.02, idle_seconds = 0.4;

static void run_once(struct stage *stage)
{
	gint64 now = g_get_monotonic_time();

	harness_require(now - stage->step_began_at < (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC,
	                "a step did not end");
	if (stage->ticker && now - stage->ticked_at >= TICK_MICROSECONDS) {
		stage->ticked_at = now;
		caller_say(stage->ticker, "PUBLISH bystander:busy %" G_GINT64_FORMAT, now);
	}
	callers_run();
}

void stage_pass(struct stage *stage, double seconds)
{
	gint64 end = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);

	while (g_get_monotonic_time() < end)
		run_once(stage);
}

void stage_await_count(struct stage *stage, const size_t *count, size_t least)
{
	while (*count < least)
		run_once(stage);
}

void stage_await_replies(struct stage *stage, struct caller *caller, size_t count)
{
	while (caller->replies < count && !caller->has_ended && !caller->errors)
		run_once(stage);
	harness_require(!caller->has_ended && !caller->errors, "a node refused a request");
	caller->replies = 0;
}

char *stage_get(struct stage *stage, const struct process *node, const char *path)
{
	struct caller *caller = caller_open(node->http);

	caller_say(caller, "GET %s HTTP/1.0\r\nHost: 127.0.0.1\r\n", path);
	while (!caller->has_ended)
		run_once(stage);
	harness_require(g_str_has_prefix(caller->input->str, "HTTP/1.1 200"), "a page failed");
	char *body = g_strdup(caller->input->str);

	caller_close(caller);
	return body;
}

double stage_metric(struct stage *stage, const struct process *node, const char *name)
{
	g_autofree char *page = stage_get(stage, node, "/metrics");
	g_autofree char *start = g_strdup_printf("\nnearcast_%s ", name);
	const char *line = strstr(page, start);

	harness_require(line, "a metric is missing");
	return g_ascii_strtod(line + strlen(start), NULL);
}

void stage_await_metric(struct stage *stage, const struct process *node, const char *name,
                        size_t least, size_t most)
{
	for (size_t value;
	     (value = (size_t)stage_metric(stage, node, name)) < least || value > most;)
		stage_pass(stage, 0.1);
}

static struct process *start_node(struct stage *stage, const char *options)
{
	g_autofree char *line = g_strconcat("- ", options, " --http=127.0.0.1:0", NULL);
	g_auto(GStrv) words = NULL;
	GError *error = NULL;

	g_shell_parse_argv(line, NULL, &words, &error);
	harness_check(error);
	g_free(words[0]);
	words[0] = g_strdup(stage->nearcast);
	struct process *node = harness_spawn(words[1], (const char *const *)words, NULL);

	process_await_ready(node, &error);
	harness_check(error);
	g_ptr_array_add(stage->nodes, node);
	return node;
}

static void add_bystander(struct stage *stage, struct process *node)
{
	struct caller *client = caller_open_resp(node->listen);

	caller_say(client, "SUBSCRIBE bystander:busy bystander:quiet");
	stage_await_replies(stage, client, 4);
	client->context = node;
	g_ptr_array_add(stage->bystanders, client);
}

static struct process *add_member(struct stage *stage, const char *command, const char *options)
{
	g_autofree char *line =
		g_strdup_printf("%s --join=%s %s", command, stage->source->listen, options);
	struct process *node = start_node(stage, line);

	stage->joins++;
	add_bystander(stage, node);
	return node;
}

struct process *stage_add_repository(struct stage *stage, const char *options)
{
	return add_member(stage, "repository", options);
}

struct process *stage_add_source(struct stage *stage, const char *options)
{
	return add_member(stage, "source --listen=127.0.0.1:0 --data=none", options);
}

static void start_source(struct stage *stage, const char *address, const char *options)
{
	g_autofree char *folder = g_shell_quote(stage->folder);
	g_autofree char *line =
		g_strdup_printf("source --listen=%s --data=%s %s", address, folder, options);

	stage->source = start_node(stage, line);
	stage->ticker = caller_open_resp(stage->source->listen);
	caller_say(stage->ticker, "PUBLISH bystander:quiet 1");
	add_bystander(stage, stage->source);
}

void stage_restart_source(struct stage *stage, const char *address)
{
	stage->joins = stage->nodes->len;
	start_source(stage, address, "");
}

void stage_open(struct stage *stage, const char *source_options)
{
	stage->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
	stage->bystanders = g_ptr_array_new();
	stage->step_began_at = g_get_monotonic_time();
	stage->joins = 0;
	stage->cpu_before = 0;
	harness_empty_folder(stage->folder);
	start_source(stage, "127.0.0.1:0", source_options);
	/* With a longer setting than the others it cannot feed them, and so stays a bystander. */
	stage_add_repository(stage, "--stale-after=2001ms");
}

void stage_close(struct stage *stage)
{
	g_ptr_array_unref(stage->nodes);
	g_ptr_array_unref(stage->bystanders);
	callers_close_all();
	stage->ticker = NULL;
	harness_empty_folder(stage->folder);
}

void stage_drop_last_bystander(struct stage *stage)
{
	caller_close(g_ptr_array_remove_index(stage->bystanders, stage->bystanders->len - 1));
}

void stage_kill(struct stage *stage, struct process *node)
{
	for (guint i = stage->bystanders->len; i-- > 0;)
		if (((struct caller *)stage->bystanders->pdata[i])->context == node)
			caller_close(g_ptr_array_remove_index(stage->bystanders, i));
	if (node == stage->source)
		g_clear_pointer(&stage->ticker, caller_close);
	if (node == stage->source)
		stage->source = NULL;
	stage->cpu_before -= process_cpu_seconds(node);
	g_ptr_array_remove(stage->nodes, node);
}

size_t stage_count(const struct stage *stage, size_t full)
{
	return MAX((size_t)((double)full * stage->scale), 1);
}

static double cpu_seconds(const struct stage *stage)
{
	double sum = 0;

	for (guint i = 0; i < stage->nodes->len; i++)
		sum += process_cpu_seconds(stage->nodes->pdata[i]);
	return sum;
}

static size_t count_joins(const struct process *source)
{
	g_autofree char *log = process_log(source);
	size_t count = 0;

	for (const char *next = log; (next = strstr(next, "has joined")); next++)
		count++;
	return count;
}

static void await_idleness(struct stage *stage)
{
	double before;

	do {
		before = cpu_seconds(stage);
		stage_pass(stage, idle_seconds);
	} while (cpu_seconds(stage) - before > idle_load * idle_seconds * stage->nodes->len);
}

static void add_turns(struct stage *stage, json_object *row)
{
	double at_source = 0, elsewhere = 0, long_turns = 0;

	for (guint i = 0; i < stage->nodes->len; i++) {
		struct process *node = stage->nodes->pdata[i];
		double *longest = node == stage->source ? &at_source : &elsewhere;
		double turn = stage_metric(stage, node, "longest_turn_seconds");

		*longest = MAX(*longest, turn);
		long_turns += stage_metric(stage, node, "long_turns_total");
	}
	harness_add_figure(row, "source_turn_ms", at_source * 1000);
	harness_add_figure(row, "repository_turn_ms", elsewhere * 1000);
	json_put_count(row, "long_turns", (uint64_t)long_turns);
}

static size_t take_nans(const struct stage *stage)
{
	size_t nans = 0;

	for (guint i = 0; i < stage->bystanders->len; i++) {
		struct caller *client = stage->bystanders->pdata[i];

		harness_require(!client->has_ended, "a bystander was cut off");
		nans += client->nans;
		client->nans = 0;
	}
	return nans;
}

void stage_end_step(struct stage *stage, const char *step)
{
	json_object *row = harness_add_row(stage->results);

	await_idleness(stage);
	json_put_text(row, "case", stage->name);
	json_put_text(row, "step", step);
	add_turns(stage, row);
	json_put_count(row, "bystanders_nan", take_nans(stage));
	size_t joins = stage->source ? count_joins(stage->source) : stage->joins;

	json_put_count(row, "rejoins", joins - MIN(joins, stage->joins));
	harness_add_figure(row, "seconds",
	                   (double)(g_get_monotonic_time() - stage->step_began_at) /
	                           G_USEC_PER_SEC);
	harness_add_figure(row, "cpu_seconds", cpu_seconds(stage) - stage->cpu_before);
	json_put_count(row, "source_mib",
	               stage->source ? process_resident_bytes(stage->source) >> 20 : 0);
	stage->joins = joins;
	stage->cpu_before = cpu_seconds(stage);
	stage->step_began_at = g_get_monotonic_time();
}
