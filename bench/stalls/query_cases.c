/* Aggregates over patterns, and the source's memory. */
#include "bench/stalls/cases.h"
#include "query/graph.h"

/* Freed pages go back to the system within this time. */
enum { DECAY_SECONDS = 3 };

static void leave(struct stage *stage, struct caller *client)
{
	caller_close(client);
	stage_await_metric(stage, stage->source, "subscriptions", 0, SPARE);
	stage_pass(stage, DECAY_SECONDS);
	stage_end_step(stage, "disconnect");
}

static void expressions(struct stage *stage)
{
	enum { SITES = 200 };
	size_t count = stage_count(stage, MILLION);
	struct caller *client = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	stage_end_step(stage, "publish");
	for (int site = 0; site < SITES; site++)
		caller_say(client, "SUBSCRIBE =avg(\"site/%d/*\")", site);
	stage_await_replies(stage, client, (size_t)2 * SITES);
	stage_end_step(stage, "200 over one site each");
	caller_say(client, "SUBSCRIBE =avg(\"site/*\") =max(\"site/*\") =sum(\"site/*\")");
	stage_await_replies(stage, client, 6);
	stage_end_step(stage, "3 over all items");
	publish_items(stage, count, 2);
	stage_end_step(stage, "every item changes");
	leave(stage, client);
}

/* None of the patterns matches. The first step of `expressions` is the same without them. */
static void expression_patterns(struct stage *stage)
{
	static const char *const shapes[][2] = {
		{"plant/", "/*"}, {"*/temp", ""}, {"site/*/x", "/*"}};
	struct caller *client = caller_open_resp(stage->source->listen);

	for (size_t i = 0; i < GRAPH_MAX_PATTERNS; i++) {
		const char *const *shape = shapes[i % G_N_ELEMENTS(shapes)];

		caller_say(client, "SUBSCRIBE =sum(\"%s%zu%s\")", shape[0], i, shape[1]);
	}
	stage_await_replies(stage, client, (size_t)2 * GRAPH_MAX_PATTERNS);
	stage_end_step(stage, "10,000 patterns");
	publish_items(stage, stage_count(stage, MILLION), 1);
	stage_end_step(stage, "publish");
	leave(stage, client);
}

/* Each expression has a new result, and so a delivery, every second. */
static void tick(struct stage *stage, const char *function, const char *window)
{
	enum { SECONDS = 10 };
	size_t count = stage_count(stage, MILLION / 10);
	struct caller *client = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	stage_end_step(stage, "publish");
	for (size_t i = 0; i < count; i++)
		caller_say(client, "SUBSCRIBE =%s(\"" ITEM_FORMAT "\"%s)", function, ITEM_PARTS(i),
		           window);
	stage_await_replies(stage, client, 2 * count);
	publish_items(stage, count, 2);
	stage_pass(stage, SECONDS);
	caller_close(client);
	stage_end_step(stage, "subscribe for ten seconds");
}

static void ticking_averages(struct stage *stage)
{
	tick(stage, "twavg", ",1h");
}

static void ticking_ages(struct stage *stage)
{
	tick(stage, "age", "");
}

static void memory_back(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	stage_end_step(stage, "publish");
	struct caller *client = follow_items(stage, stage->source, count);

	stage_end_step(stage, "PSUBSCRIBE");
	leave(stage, client);
}

/* It has no scale, as the limit sets its size. */
static void full(struct stage *stage)
{
	enum { BATCH = 10000 };
	struct caller *publisher = caller_open_resp(stage->source->listen);
	size_t sent = 0;

	while (publisher->errors == 0) {
		for (size_t i = 0; i < BATCH; i++, sent++)
			caller_say(publisher, "PUBLISH " ITEM_FORMAT " 1", ITEM_PARTS(sent));
		stage_await_count(stage, &publisher->replies, sent);
	}
	size_t count = sent - BATCH;

	stage_end_step(stage, "items, until refused");
	publish_items(stage, count, 2);
	stage_end_step(stage, "every item changes");
	struct caller *reader = caller_open_resp(stage->source->listen);

	for (size_t i = 0; i < count; i++)
		caller_say(reader, "GET " ITEM_FORMAT, ITEM_PARTS(i));
	stage_await_replies(stage, reader, count);
	stage_end_step(stage, "GET of each");
}

const struct stall_case query_cases[] = {
	{"expressions", expressions, ""},
	{"expression-patterns", expression_patterns, ""},
	{"twavg", ticking_averages, ""},
	{"age", ticking_ages, ""},
	{"memory-back", memory_back, ""},
	{"full", full, "--max-memory=256MiB"},
	{0},
};
