/* Every route of every protocol, against a narrow token, at a source and at a repository. */
#include "tests/http/web.h"
#include "tests/mqtt/peer.h"
#include "tests/net/guarded.h"
#include "tests/support/loopback.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define CLAIMS "'subscribe':['us/*','uk/?','mean','fused'],'publish':['us/mine*']"

/* No reply may have one of these, unless its request has. */
static const char *const secrets[] = {
	"uk/secret", "uk/fresh", "vault", "313.37", "hidden", "london", "nearcast_subscriptions"};

enum protocol { RESP, HTTP, WEBSOCKET, MQTT_FILTER, MQTT_MESSAGE };

/* It gets us/A, and then that item's next value, but none of the changes that come with that. */
#define FOLLOWS "101."
#define NO_READ "this token may not read"
#define NO_WRITE "this token may not publish"
#define PUBLISH_MINE "*3\r\n$7\r\nPUBLISH\r\n$7\r\nus/mine\r\n$1\r\n1\r\n"
#define ONLY_ITEMS "a signed token gives only its items"

static const struct route {
	enum protocol protocol;
	const char *request;
	const char *reply; /* or a part of it; see FOLLOWS */
} routes[] = {
	{RESP, "GET us/A@0.5", "\r\n101."},
	{RESP, "GET uk/secret", "-NOPERM " NO_READ},
	{RESP, "GET uk/missing", "-NOPERM " NO_READ},
	{RESP, "GET vault/gold", "-NOPERM " NO_READ},
	{RESP, "GET uk/secret@1%", "-NOPERM " NO_READ},
	{RESP, "GET uk/secret@all", "-NOPERM " NO_READ},
	{RESP, "GET uk/secret@us/A", "-ERR"},
	{RESP, "GET uk/secret@us/A@0", "-NOPERM " NO_READ},
	{RESP, "GET us/../uk/secret", "_\r\n"},
	{RESP, "GET ' us/A'", "-NOPERM " NO_READ},
	{RESP, "GET US/A", "-NOPERM " NO_READ},
	{RESP, "GET us/B\r\nGET uk/secret\r\nPING", "+PONG"},
	{RESP, "MGET us/A uk/secret", "-NOPERM " NO_READ},
	{RESP, "MULTI\r\nGET '=\"uk/secret\"+1'\r\nGET uk/secret\r\nEXEC", "*2\r\n-NOPERM"},
	{RESP, "GET '=\"us/A\"*0+7'", "\r\n7\r\n"},
	{RESP, "GET '=\"us/A\"+0*\"uk/secret\"'", "-NOPERM " NO_READ},
	{RESP, "GET '=[\"us/A\",\"uk/secret\"]'", "-NOPERM " NO_READ},
	{RESP, "GET '=age(\"uk/secret\")'", "-NOPERM " NO_READ},
	{RESP, "GET '=estimate(\"uk/secret\",1)'", "-NOPERM " NO_READ},
	{RESP, "GET '=wavg(\"us/A\",\"uk/secret\",1m)'", "-NOPERM " NO_READ},
	{RESP, "GET '=fuse(sensor(\"us/A\",\"uk/secret\"))'", "-NOPERM " NO_READ},
	{RESP, "GET '=count(\"us/A*\")'", "\r\n1\r\n"},
	{RESP, "GET '=count(\"*\")'", "-NOPERM " NO_READ " all"},
	{RESP, "GET '=sum(\"u?/*\")'", "-NOPERM " NO_READ " all"},
	{RESP, "GET '=sum(\"uk/*\")'", "-NOPERM " NO_READ " all"},
	{RESP, "GET '=sum(\"uk/\\*\")'", "\r\nNaN\r\n"},
	{RESP, "GET '=sum(+\"uk/*\")'", "\r\nNaN\r\n"},
	{RESP, "GET '=sum((\"uk/*\"))'", "\r\nNaN\r\n"},
	{RESP, "GET '=\"uk/secret\"@all@0'", "-ERR"},
	{RESP, "GET mean", "\r\n50\r\n"},
	{RESP, "GET =mean+1", "\r\n51\r\n"},
	{RESP, "GET hidden", "-NOPERM " NO_READ},
	{RESP, "GET =quality(fused)", "-NOPERM " NO_READ " the inputs"},
	{RESP, "SUBSCRIBE us/A", FOLLOWS},
	{RESP, "SUBSCRIBE us/A uk/secret", "-NOPERM " NO_READ},
	{RESP, "CLIENT STAMPS ON\r\nSUBSCRIBE uk/secret", "-NOPERM " NO_READ},
	{RESP, "CLIENT STAMPS ON\r\nPSUBSCRIBE *@0", FOLLOWS},
	{RESP, "CLIENT UNKNOWN ON\r\nSUBSCRIBE '=\"uk/missing\"+1'", "-NOPERM " NO_READ},
	{RESP, "CLIENT UNKNOWN ON\r\nSUBSCRIBE '=mean+\"us/missing\"'", "unknown"},
	{RESP, "PSUBSCRIBE *", FOLLOWS},
	{RESP, "PSUBSCRIBE uk/* [t-w]* us/A", FOLLOWS},
	{RESP, "RESET\r\nGET uk/secret", "-NOAUTH"},
	{RESP, "EXPLAIN mean", ONLY_ITEMS},
	{RESP, "STATUS", ONLY_ITEMS},
	{RESP, "STATUS us/A", ONLY_ITEMS},
	{RESP, "MULTI\r\nSTATUS\r\nEXEC", ONLY_ITEMS},
	{RESP, "PEERS", "\"nodes\""},
	{RESP, "OWNERS", "{\"sources\":[{\"owns\":[\"\"]}]}"},
	{RESP, "INFO", "connected_clients:1\r\n"},
	{RESP, "CLIENT ID", "*0\r\n:1\r\n"},
	{RESP, "PUBSUB CHANNELS", "unknown command"},
	{RESP, "RETIRE london", "-NOPERM"},
	{RESP, "LINK 1 impostor", "-NOPERM"},
	{RESP, "MSET us/mine 1 us/mine2 2", "+OK"},
	{RESP, "PUBLISH us/mine 1\r\n" PUBLISH_MINE PUBLISH_MINE, ":0\r\n:0\r\n:0\r\n"},
	{RESP, "MULTI\r\nPUBLISH us/mine 1\r\nDEL us/mine2\r\nEXEC", "*2\r\n:0\r\n:1\r\n"},
	{RESP, "PUBLISH us/A 1", "-NOPERM " NO_WRITE},
	{RESP, "PUBLISH us/mine 1\r\n*3\r\n$7\r\nPUBLISH\r\n$9\r\nuk/secret\r\n$1\r\n1", NO_WRITE},
	{RESP, "PUBLISH uk/secret 1 AT 5", "-NOPERM " NO_WRITE},
	{RESP, "SETNX uk/secret 1", "-NOPERM " NO_WRITE},
	{RESP, "MSET us/mine 3 vault/gold 3", "-NOPERM " NO_WRITE},
	{RESP, "DEL us/mine uk/secret uk/missing", "-NOPERM " NO_WRITE},
	{RESP, "PUBLISH us/mine3 1\r\nDEL uk/secret", "-NOPERM " NO_WRITE},
	{RESP, "MULTI\r\nPUBLISH us/mine 4\r\nDEL uk/secret\r\nEXEC", "-NOPERM " NO_WRITE},
	{RESP, "CLIENT PUBLISHER 7 0\r\nRESTORE uk/planted 1 1 1 1 0 0", "unheld"},

	{HTTP, "GET /items/us/A", "\"value\":101."},
	{HTTP, "GET /items/uk/secret", "403 Forbidden"},
	{HTTP, "GET /items/uk/missing", "403 Forbidden"},
	{HTTP, "GET /items/uk%2Fmissing@0.1", "403 Forbidden"},
	{HTTP, "HEAD /items/uk/secret", "403 Forbidden"},
	{HTTP, "GET /items/=count(%22*%22)", "403 Forbidden"},
	{HTTP, "GET /items/=mean%2B%22uk/missing%22", "403 Forbidden"},
	{HTTP, "GET /items/=mean%2B%22us/missing%22", "\"unknown\":[\"us/missing\"]"},
	{HTTP, "GET /items", "\"item\":\"us/A\""},
	{HTTP, "GET /items?search=secret", "\"matches\":0,"},
	{HTTP, "GET /stream?item=*", FOLLOWS},
	{HTTP, "GET /stream?pattern=u[ks]/*&observer=1", FOLLOWS},
	{HTTP, "GET /stream?item=us/A&item=uk/secret", "403 Forbidden"},
	{HTTP, "GET /status", ONLY_ITEMS},
	{HTTP, "GET /status?item=us/A", ONLY_ITEMS},
	{HTTP, "GET /metrics", ONLY_ITEMS},
	{HTTP, "GET /metrics?item=*", "nearcast_value{item=\"us/A\"} 101."},
	{HTTP, "GET /metrics?item=uk/*&item=us/A@1", "nearcast_value{item=\"us/A\"} 101."},
	{HTTP, "GET /metrics?item=us/A&item=uk/secret", "403 Forbidden"},
	{HTTP, "GET /metrics?item==sum(%22*%22)", "403 Forbidden"},
	{HTTP, "GET /metrics?item=", "HTTP/1.1 4"},
	{HTTP, "GET /healthz", "ok\n"},
	{HTTP, "PUT /items/us/mine", "204 No Content"},
	{HTTP, "PUT /items/uk/secret", NO_WRITE},
	{HTTP, "DELETE /items/uk/secret", NO_WRITE},
	{HTTP, "POST /items", NO_WRITE},

	{WEBSOCKET, "{\"subscribe\":[\"*\"]}", FOLLOWS},
	{WEBSOCKET, "{\"subscribe\":[\"uk/secret\"]}", NO_READ},
	{WEBSOCKET, "{\"subscribe\":[\"=sum(\\\"*\\\")\"]}", NO_READ},
	{WEBSOCKET, "{\"subscribe\":[\"*\"],\"token\":\"wrong\"}", FOLLOWS},

	{MQTT_FILTER, "#", FOLLOWS},
	{MQTT_FILTER, "+/+", FOLLOWS},
	{MQTT_FILTER, "$within/0/#", FOLLOWS},
	{MQTT_FILTER, "uk/secret", "SUBACK 87"},
	{MQTT_FILTER, "uk/missing", "SUBACK 87"},
	{MQTT_FILTER, "$within/1/uk/secret", "SUBACK 87"},
	{MQTT_FILTER, "=sum(\"*\")", "SUBACK 87"},
	{MQTT_FILTER, "=\"uk%2Fmissing\"*2", "SUBACK 87"},
	{MQTT_FILTER, "$unknown/=\"uk/missing\"", "SUBACK 87"},
	{MQTT_FILTER, "$unknown/=mean*\"us/missing\"", "[\"us/missing\"]"},
	{MQTT_FILTER, "$SYS/broker/clients/total", "SUBACK 87"},
	{MQTT_MESSAGE, "us/mine/mqtt 5", "PUBACK"},
	{MQTT_MESSAGE, "uk/secret 5", "PUBACK 87"},
	{MQTT_MESSAGE, "uk {\"planted\":5}", "PUBACK 87"},
	{MQTT_MESSAGE, "uk/device null", "PUBACK 87"},
	{MQTT_MESSAGE, "uk/missing null", "PUBACK 87"},
	{MQTT_MESSAGE, "uk/LWT offline", "PUBACK 87"},
};

/* A connection in any protocol. MQTT is heard as text, and the others as they are. */
struct caller {
	int socket;
	struct peer *peer;
};

static void append_http(GString *out, const char *request, const char *token)
{
	const char *body = g_str_has_prefix(request, "POST")  ? "us/mine 1\nuk/planted 1"
	                   : g_str_has_prefix(request, "PUT") ? "1"
	                                                      : "";

	g_string_append_printf(out,
	                       "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
	                       "Connection: close\r\nContent-Length: %zu\r\n\r\n%s",
	                       request, token, strlen(body), body);
}

/* One short text frame, whose mask of zeros changes nothing. */
static void append_websocket(GString *out, const char *request, const char *token)
{
	g_string_append_printf(out,
	                       "GET /ws?details=1&access_token=%s HTTP/1.1\r\nHost: localhost\r\n"
	                       "Connection: Upgrade\r\nUpgrade: websocket\r\n"
	                       "Sec-WebSocket-Version: 13\r\n"
	                       "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n",
	                       token);
	g_string_append_len(
		out, (const char[]){(char)0x81, (char)(0x80 | strlen(request)), 0, 0, 0, 0}, 6);
	g_string_append(out, request);
}

static struct peer *send_mqtt(const struct process *node, const struct route *route,
                              const char *token)
{
	struct peer *peer = peer_connect(node, V5, .password = token);
	g_auto(GStrv) words = g_strsplit(route->request, " ", 2);

	if (route->protocol == MQTT_FILTER)
		peer_put_filter(peer, route->request, 0, NULL);
	else
		peer_put_message(peer, QOS_1, 1, words[0], words[1]);
	return peer;
}

static struct caller send_request(const struct process *node, const struct route *route,
                                  const char *token)
{
	if (route->protocol >= MQTT_FILTER)
		return (struct caller){-1, send_mqtt(node, route, token)};
	g_autoptr(GString) out = g_string_new(NULL);
	int socket = loopback_connect(route->protocol == RESP ? node->listen : node->http);

	if (route->protocol == RESP)
		g_string_printf(out, "HELLO 3 AUTH default %s\r\n%s\r\n", token, route->request);
	else
		(route->protocol == HTTP ? append_http : append_websocket)(out, route->request,
		                                                           token);
	assert_int_equal(send(socket, out->str, out->len, MSG_NOSIGNAL), out->len);
	return (struct caller){socket, NULL};
}

static void hang_up(struct caller caller)
{
	if (caller.peer)
		peer_close(caller.peer);
	else
		close(caller.socket);
}

static bool has(const GString *heard, const char *text)
{
	return memmem(heard->str, heard->len, text, strlen(text));
}

static bool hear_more(struct caller caller, GString *heard)
{
	if (caller.peer)
		return !g_str_has_suffix(g_string_append(heard, peer_read(caller.peer))->str,
		                         "closed");
	char bytes[65536];
	ssize_t count = recv(caller.socket, bytes, sizeof(bytes), 0);

	g_string_append_len(heard, bytes, MAX(count, 0));
	return count > 0;
}

static void hear(struct caller caller, GString *heard, const char *text, const char *request)
{
	while (!has(heard, text))
		if (!hear_more(caller, heard))
			fail_msg("%s got no \"%s\", but: %s", request, text, heard->str);
}

static void try_route(const struct process *node, struct wire *staff, const struct route *route)
{
	static unsigned change = 100;
	struct caller caller = send_request(node, route, token_with(CLAIMS));
	g_autoptr(GString) heard = g_string_new(NULL);
	g_autofree char *next = g_strdup_printf("101.%u", ++change);

	hear(caller, heard, route->reply, route->request);
	if (!strcmp(route->reply, FOLLOWS)) {
		assert_string_equal(wire_ask(staff, "MSET uk/fresh%u 1 uk/secret 313.37%u us/A %s",
		                             change, change, next),
		                    "OK");
		hear(caller, heard, next, route->request);
	}
	while (route->protocol == HTTP && !has(heard, "event-stream") && hear_more(caller, heard))
		continue;
	for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
		if (has(heard, secrets[i]) && !strstr(route->request, secrets[i]))
			fail_msg("%s tells of %s: %s", route->request, secrets[i], heard->str);
	hang_up(caller);
}

#define PORTS "--http", "127.0.0.1:0", "--mqtt", "127.0.0.1:0"

static void no_route_reveals_or_changes_what_the_token_lacks(void **state)
{
	struct process *source =
		start_source(GUARDED, PORTS, "--define", "mean=hidden/2", "--define",
	                     "fused=fuse(sensor(hidden,\"uk/secret\"))");
	struct process *nodes[] = {source, start_repository(source, GUARDED, PORTS)};
	struct wire *staff = wire_sign_in(source, "staff");

	start_source(GUARDED, "--name", "london", "--owns", "vault/", "--join", source->listen);
	assert_answers(staff, "MSET us/A 101.0 uk/secret 313.37 hidden 100", "OK");
	assert_answers(staff, "MSET vault/gold 313.37", "OK");
	for (size_t at = 0; at < G_N_ELEMENTS(nodes); at++) {
		/* Staff follow everything here, so the node has all that there is to leak. */
		struct wire *follower = wire_sign_in(nodes[at], "staff");

		assert_answers(follower, "PSUBSCRIBE *", "<psubscribe * :1>");
		wire_await_answer(wire_sign_in(nodes[at], "staff"), "MGET vault/gold us/A",
		                  "[313.37 101.");
		peer_publish(peer_connect(nodes[at], V5, .password = "staff"), "uk/device",
		             "{\"level\":3}");
		for (size_t i = 0; i < G_N_ELEMENTS(routes); i++)
			try_route(nodes[at], staff, &routes[i]);
	}
	assert_answers(staff, "MGET vault/gold uk/planted uk.planted us/mine/mqtt uk/device.level",
	               "[313.37 null null 5 3]");
	assert_contains(wire_ask(staff, "GET uk/secret"), "313.37");
}

static void a_list_counts_only_what_it_may_show(void **state)
{
	struct process *source = start_source(GUARDED, PORTS);
	struct wire *staff = wire_sign_in(source, "staff");

	assert_answers(staff, "MSET us/A 1 uk/B1 2 uk/B2 3", "OK");
	try_route(source, staff,
	          &(struct route){HTTP, "GET /items",
	                          "\"searched\":1,\"complete\":true,\"matches\":1,"});
}

static void a_scrape_tells_only_of_lost_sources_that_could_have_its_items(void **state)
{
	static const struct {
		const char *claims, *pattern;
		bool is_partial;
	} cases[] = {
		{"'subscribe':['us/*']", "*", false},
		{"'subscribe':['us/*']", "vault/*", false},
		{"'subscribe':['us/*','vault/gold']", "*", true},
		{"'subscribe':['*']", "vault/*", true},
	};
	struct process *source = start_source(GUARDED, PORTS);
	struct process *london = start_source(GUARDED, "--name", "london", "--owns", "vault/",
	                                      "--join", source->listen);
	struct wire *staff = wire_sign_in(source, "staff");

	wire_await_answer(staff, "MSET vault/silver 1", "OK");
	nodes_kill(london);
	wire_await_answer(staff, "STATUS", "\"away\":true");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path =
			g_strdup_printf("/metrics?item=%s&access_token=%s", cases[i].pattern,
		                        token_with(cases[i].claims));
		const char *body = web_get(source, path)->body;

		assert_contains(body, "# TYPE nearcast_value");
		assert_int_equal(strstr(body, "*\"} NaN") != NULL, cases[i].is_partial);
	}
}

static void a_device_at_its_limit_of_items_still_updates_those_that_it_has(void **state)
{
	struct process *source = start_source(GUARDED, PORTS);
	const char *token = token_with("'publish':['us/*'],'limits':{'items':2}");
	struct peer *device = peer_connect(source, V5, .password = token);

	peer_publish(device, "us/plug", "{\"a\":1}");
	peer_put_message(device, QOS_1, 1, "us/plug", "{\"b\":2,\"c\":2,\"a\":2}");
	assert_contains(peer_read(device), "PUBACK 87");
	assert_answers(wire_sign_in(source, "staff"), "MGET us/plug.a us/plug.b us/plug.c",
	               "[2 2 null]");
}

static void http_tells_why_a_token_is_refused_and_ends_its_stream(void **state)
{
	struct process *source = start_source(GUARDED, PORTS);
	const struct route stream = {HTTP, "GET /stream?item=us/A", ""};
	g_autoptr(GString) heard = g_string_new(NULL);

	/* On a starved machine a token may end before it is shown, so each lasts longer. */
	for (double seconds = -0.1; !has(heard, "200 OK"); seconds = ABS(seconds) * 2) {
		struct caller caller =
			send_request(source, &stream, token_lasting(seconds, CLAIMS));

		hear(caller, g_string_truncate(heard, 0), "the token has expired", stream.request);
		assert_true(has(heard, "401 Unauthorized") || !hear_more(caller, heard));
		hang_up(caller);
	}
}

static void every_protocol_gives_nan_before_its_token_ends(void **state)
{
	static const struct route ends[] = {
		{RESP, "PSUBSCRIBE us/*", "\r\nNaN\r\n"},
		{HTTP, "GET /stream?item=us/A", "\"value\":null"},
		{WEBSOCKET, "{\"subscribe\":[\"us/A\"]}", "\"value\":null"},
		{MQTT_FILTER, "us/#", "us/A=NaN"},
	};
	const char *key = secret_file_new(SIGNING_SECRET);
	struct process *source = start_source(STAFF_TOKEN, PORTS, "--token-key-file", key);
	struct caller callers[G_N_ELEMENTS(ends)];
	g_autoptr(GString) heard = g_string_new(NULL);

	assert_answers(wire_sign_in(source, "staff"), "MSET us/A 101.5", "OK");
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		callers[i] = send_request(source, &ends[i], token_with(CLAIMS));
		hear(callers[i], g_string_truncate(heard, 0), "101.5", ends[i].request);
	}
	rewrite(key, SIGNING_SECRET " no more");
	kill(source->pid, SIGHUP);
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		hear(callers[i], g_string_truncate(heard, 0), ends[i].reply, ends[i].request);
		while (hear_more(callers[i], heard))
			continue;
		assert_false(has(heard, "-NOAUTH"));
		hang_up(callers[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mqtt_test(no_route_reveals_or_changes_what_the_token_lacks),
		mqtt_test(every_protocol_gives_nan_before_its_token_ends),
		mqtt_test(a_device_at_its_limit_of_items_still_updates_those_that_it_has),
		node_test(a_scrape_tells_only_of_lost_sources_that_could_have_its_items),
		node_test(a_list_counts_only_what_it_may_show),
		node_test(http_tells_why_a_token_is_refused_and_ends_its_stream),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
