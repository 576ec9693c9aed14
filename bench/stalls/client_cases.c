/* What clients can do to one node. */
#include "bench/stalls/cases.h"
#include "core/protocol/limits.h"
#include "source/publish.h"

static void put_command(struct caller *caller, const char *name, size_t first, size_t count)
{
	caller_begin_array(caller, count + 1);
	caller_put_word(caller, "%s", name);
	for (size_t i = first; i < first + count; i++)
		caller_put_word(caller, ITEM_FORMAT, ITEM_PARTS(i));
}

static void await_no_subscriptions(struct stage *stage, const char *step)
{
	stage_await_metric(stage, stage->source, "subscriptions", 0, SPARE);
	stage_end_step(stage, step);
}

static void run_in_batches(struct stage *stage, const char *command, size_t count)
{
	struct caller *caller = caller_open_resp(stage->source->listen);
	size_t batches = 0;

	for (size_t i = 0; i < count; i += MAX_BATCH_ITEMS, batches++)
		put_command(caller, command, i, MIN(count - i, MAX_BATCH_ITEMS));
	stage_await_replies(stage, caller, batches);
	stage_end_step(stage, command);
}

static void items(struct stage *stage)
{
	size_t count = stage_count(stage, MAX_ITEMS - SPARE);
	struct caller *refused = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	stage_pass(stage, 4);
	stage_end_step(stage, "publish and store");
	g_free(stage_get(stage, stage->source, "/items?search=nothing"));
	g_free(stage_get(stage, stage->source, "/items?limit=1000"));
	stage_end_step(stage, "list over HTTP");
	run_in_batches(stage, "MGET", count);
	put_command(refused, "DEL", 0, MILLION);
	stage_await_count(stage, &refused->errors, 1);
	stage_end_step(stage, "DEL past the limit");
	run_in_batches(stage, "DEL", count);
}

static void subscribe_to_items(struct stage *stage, struct caller *client, size_t count)
{
	put_command(client, "SUBSCRIBE", 0, count);
	stage_await_replies(stage, client, 2 * count);
}

static void subscriptions(struct stage *stage)
{
	size_t count = stage_count(stage, MAX_CHANNELS_PER_SUBSCRIBER);
	struct caller *client = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	subscribe_to_items(stage, client, count);
	stage_end_step(stage, "SUBSCRIBE");
	put_command(client, "UNSUBSCRIBE", 0, count);
	stage_await_replies(stage, client, count);
	await_no_subscriptions(stage, "UNSUBSCRIBE by name");
	subscribe_to_items(stage, client, count);
	caller_say(client, "UNSUBSCRIBE");
	stage_await_replies(stage, client, count);
	await_no_subscriptions(stage, "UNSUBSCRIBE of all");
	subscribe_to_items(stage, client, count);
	caller_say(client, "RESET");
	stage_await_replies(stage, client, 1);
	await_no_subscriptions(stage, "RESET");
	subscribe_to_items(stage, client, count);
	caller_close(client);
	await_no_subscriptions(stage, "disconnect");
}

static void alerts(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION / 2);
	struct caller *client = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	caller_begin_array(client, count + 1);
	caller_put_word(client, "SUBSCRIBE");
	for (size_t i = 0; i < count; i++)
		caller_put_word(client, "=\"" ITEM_FORMAT "\">5", ITEM_PARTS(i));
	stage_await_replies(stage, client, 2 * count);
	stage_end_step(stage, "SUBSCRIBE");
	caller_close(client);
	await_no_subscriptions(stage, "disconnect");
}

static void wide_pattern(struct stage *stage)
{
	enum { CLIENTS = MAX_SUBSCRIPTIONS / MILLION };
	size_t count = stage_count(stage, MILLION - SPARE);
	struct caller *clients[CLIENTS];

	publish_items(stage, count, 1);
	clients[0] = follow_items(stage, stage->source, count);
	stage_end_step(stage, "one client");
	for (size_t i = 1; i < CLIENTS; i++) {
		clients[i] = caller_open_resp(stage->source->listen);
		caller_say(clients[i], "PSUBSCRIBE site/*");
	}
	for (size_t i = 1; i < CLIENTS; i++)
		stage_await_replies(stage, clients[i], count + 1);
	stage_end_step(stage, "15 more");
	caller_say(clients[0], "PUNSUBSCRIBE site/*");
	stage_await_replies(stage, clients[0], 1);
	for (size_t i = 2; i < CLIENTS; i++)
		caller_close(clients[i]);
	stage_await_metric(stage, stage->source, "subscriptions", 0, count + SPARE);
	stage_end_step(stage, "all but one leave");
	run_in_batches(stage, "DEL", count);
	await_no_subscriptions(stage, "the matches end");
}

static void many_patterns(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);
	struct caller *client = caller_open_resp(stage->source->listen);

	publish_items(stage, count, 1);
	caller_begin_array(client, MAX_PATTERNS + 1);
	caller_put_word(client, "PSUBSCRIBE");
	for (size_t i = 0; i < MAX_PATTERNS; i++)
		caller_put_word(client, "site/%zu/*%zu", ITEM_PARTS(i));
	stage_await_replies(stage, client, MAX_PATTERNS + count);
	stage_end_step(stage, "PSUBSCRIBE");
	caller_close(client);
	await_no_subscriptions(stage, "disconnect");
}

static void one_item(struct stage *stage)
{
	enum { CLIENTS = 8 };
	size_t count = stage_count(stage, MAX_CHANNELS_PER_SUBSCRIBER);
	struct caller *clients[CLIENTS];

	publish_items(stage, 1, 1);
	for (size_t i = 0; i < CLIENTS; i++) {
		clients[i] = caller_open_resp(stage->source->listen);
		caller_begin_array(clients[i], count + 1);
		caller_put_word(clients[i], "SUBSCRIBE");
		for (size_t tolerance = 0; tolerance < count; tolerance++)
			caller_put_word(clients[i], "site/0/0@%zu", tolerance);
		stage_await_replies(stage, clients[i], 2 * count);
	}
	stage_end_step(stage, "8 million tolerances");
	publish_items(stage, 1, 2 * MILLION);
	for (size_t i = 0; i < CLIENTS; i++)
		stage_await_replies(stage, clients[i], count);
	stage_end_step(stage, "a change for them all");
	for (size_t i = 0; i < CLIENTS; i++)
		caller_close(clients[i]);
	await_no_subscriptions(stage, "disconnect");
}

static void connections(struct stage *stage)
{
	size_t count = stage_count(stage, 15000);
	g_autoptr(GPtrArray) clients = g_ptr_array_new_with_free_func((GDestroyNotify)caller_close);

	publish_items(stage, 1, 1);
	while (clients->len < count) {
		struct caller *client = caller_open_resp(stage->source->listen);

		g_ptr_array_add(clients, client);
		caller_say(client, "SUBSCRIBE site/0/0");
		stage_await_replies(stage, client, 2);
	}
	publish_items(stage, 1, 2);
	for (guint i = 0; i < count; i++)
		stage_await_replies(stage, clients->pdata[i], 1);
	stage_end_step(stage, "a change for 15,000");
	g_ptr_array_set_size(clients, 0);
	await_no_subscriptions(stage, "all disconnect");
}

static void stalled_readers(struct stage *stage)
{
	enum { ITEMS = 100, ROUNDS = 200 };
	size_t count = stage_count(stage, 2000);
	struct caller *publisher = caller_open_resp(stage->source->listen);

	publish_items(stage, ITEMS, 0);
	for (size_t i = 0; i < count; i++)
		caller_stall(follow_items(stage, stage->source, ITEMS));
	for (size_t i = 0; i < (size_t)ROUNDS * ITEMS; i++)
		caller_say(publisher, "PUBLISH " ITEM_FORMAT " %zu", ITEM_PARTS(i % ITEMS), i + 1);
	stage_await_replies(stage, publisher, (size_t)ROUNDS * ITEMS);
	stage_end_step(stage, "a burst for 2,000");
}

static void stream(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct caller *browser = caller_open(stage->source->http);

	caller_say(browser, "GET /stream?pattern=site/* HTTP/1.0\r\nHost: 127.0.0.1\r\n");
	stage_await_metric(stage, stage->source, "deliveries_total", count, SIZE_MAX);
	stage_end_step(stage, "follow all over HTTP");
	caller_close(browser);
	await_no_subscriptions(stage, "disconnect");
}

/* Sends a text frame, whose mask of zeros leaves it as it is. It must have 64 KiB or more. */
static void send_long_message(struct caller *caller, const GString *text)
{
	uint64_t length = GUINT64_TO_BE(text->len);

	caller_write(caller, "\x81\xff", 2);
	caller_write(caller, (const char *)&length, sizeof(length));
	caller_write(caller, "\0\0\0\0", 4);
	caller_write(caller, text->str, text->len);
}

static void websocket(struct stage *stage)
{
	enum { BATCH = 50000 };
	size_t count = MAX(stage_count(stage, MILLION) / BATCH, 1) * BATCH;
	g_autoptr(GString) text = g_string_new(NULL);

	publish_items(stage, count, 1);
	struct caller *browser = caller_open(stage->source->http);

	caller_say(browser, "GET /ws HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
	                    "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
	                    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n");
	for (size_t first = 0; first < count; first += BATCH) {
		g_string_assign(text, "{\"subscribe\":[");
		for (size_t i = first; i < first + BATCH; i++)
			g_string_append_printf(text, "\"" ITEM_FORMAT "\",", ITEM_PARTS(i));
		send_long_message(browser, text); /* cut short, and so refused */
		send_long_message(browser,
		                  g_string_append(g_string_truncate(text, text->len - 1), "]}"));
	}
	stage_await_metric(stage, stage->source, "deliveries_total", count, SIZE_MAX);
	stage_end_step(stage, "subscribe, by 50,000");
	caller_close(browser);
	await_no_subscriptions(stage, "disconnect");
}

static void scrape(struct stage *stage)
{
	publish_items(stage, stage_count(stage, 100000), 1);
	g_free(stage_get(stage, stage->source, "/metrics?item=site/*"));
	await_no_subscriptions(stage, "at the source");
	g_free(stage_get(stage, stage_add_repository(stage, ""), "/metrics?item=site/*@0.5"));
	stage_end_step(stage, "at a new repository");
}

const struct stall_case client_cases[] = {
	{"items", items, ""},
	{"subscriptions", subscriptions, ""},
	{"alerts", alerts, ""},
	{"wide-pattern", wide_pattern, ""},
	{"many-patterns", many_patterns, ""},
	{"one-item", one_item, ""},
	{"connections", connections, ""},
	{"stalled-readers", stalled_readers, ""},
	{"stream", stream, ""},
	{"websocket", websocket, ""},
	{"scrape", scrape, ""},
	{0},
};
