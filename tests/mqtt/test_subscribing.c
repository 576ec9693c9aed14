/* What an MQTT client gets for its filters. */
#include "tests/mqtt/peer.h"
#include "tests/net/guarded.h"

#include <signal.h>

static void wildcards_keep_to_their_levels(void **state)
{
	static const char *const cases[][2] = {
		{"a/#", "a/b/c=3 retained, a/b=2 retained, a=1 retained"},
		{"a/+", "a/b=2 retained"},
		{"+/+/c", "a/b/c=3 retained"},
		{"a/+/#", "a/b/c=3 retained, a/b=2 retained"},
		{"+", "a=1 retained, ab=4 retained"},
		{"+/x", "m@n/x=7 retained, s*/x=6 retained"},
		{"$own/#", "$own/x=5 retained"},
		{"s*/#", "s*/x=6 retained"},
		{"a*", ""},
		{"m@n/x", "m@n/x=7 retained"},
		{"m@n/+", "m@n/x=7 retained"},
		{"$within/1%/m@n/x", "$within/1%/m@n/x=7 retained"},
		{"=a%2Bab", "=a%2Bab=5 retained"},
		{"$within/0.5/=\"c%2B%2B\"", "$within/0.5/=\"c%2B%2B\"=8 retained"},
		{"$within/0.5/=[a,ab]", "$within/0.5/=[a,ab]=[1,4] retained"},
	};
	struct process *node = start_broker(NULL);

	assert_answers(wire_open(node), "MSET a 1 a/b 2 a/b/c 3 ab 4 $own/x 5 s*/x 6 m@n/x 7 c++ 8",
	               "OK");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct peer *peer = peer_connect(node, i % 2 ? V3 : V5);

		peer_subscribe(peer, cases[i][0], 1);
		assert_has_got(peer, cases[i][1]);
	}
}

static void only_values_from_before_are_retained(void **state)
{
	struct process *source = start_source(NULL);
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct wire *feed = wire_open(source);
	struct peer *peers[] = {peer_connect(node, V3), peer_connect(node, V5),
	                        peer_connect(node, V3)};

	wire_publish(feed, "home/boiler", "60");
	for (size_t i = 0; i < G_N_ELEMENTS(peers); i++) {
		peer_subscribe(peers[i], "$within/0.5/home/#", 0);
		assert_gets(peers[i], "$within/0.5/home/boiler=60 retained");
	}
	wire_publish(feed, "home/boiler", "60.1 61");
	for (size_t i = 0; i < G_N_ELEMENTS(peers); i++)
		assert_gets(peers[i], "$within/0.5/home/boiler=61");
	wire_publish(feed, "home/new", "1");
	assert_gets(peers[0], "$within/0.5/home/new=1");
	assert_answers(feed, "DEL home/new", ":1");
	assert_gets(peers[0], "$within/0.5/home/new=NaN");
}

static void the_retained_flag_goes_by_no_clock(void **state)
{
	struct process *source = start_broker(NULL);
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct wire *feed = wire_open(source);
	struct peer *peers[] = {peer_connect(source, V3), peer_connect(node, V3),
	                        peer_connect(source, V5)};
	g_autofree char *ahead = g_strdup_printf("PUBLISH a/ahead 1 AT %lld", time(NULL) + 50LL);

	assert_answers(feed, ahead, ":0");
	for (int i = 0; i < 2; i++) {
		peer_subscribe(peers[i], "a/#", 0);
		assert_gets(peers[i], "a/ahead=1 retained");
	}
	peer_subscribe(peers[2], "+/behind", RETAINED_NEVER);
	assert_has_got(peers[2], "");
	wire_ask(feed, "PUBLISH a/behind 2 AT 1000");
	for (size_t i = 0; i < G_N_ELEMENTS(peers); i++)
		assert_gets(peers[i], "a/behind=2");
}

static void a_current_value_that_nobody_vouches_for_is_retained(void **state)
{
	struct process *source = start_source(NULL);
	struct process *node =
		start_repository(source, "--mqtt", "127.0.0.1:0", "--stale-after", "300ms");
	struct peer *peer = peer_connect(node, V3);

	nodes_kill(source);
	peer_subscribe(peer, "a", 0);
	assert_gets(peer, "a=NaN retained");
}

static void overlapping_filters_each_get_a_message(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *feed = wire_open(node);
	struct peer *peer = peer_connect(node, V5);

	peer_put_filter(peer, "#", 0, "0b 01");
	peer_put_filter(peer, "+", 0, "0b 80 01");
	peer_put_filter(peer, "$within/0/+", 0, NULL);
	assert_has_got(peer, "SUBACK 00, SUBACK 00, SUBACK 00");
	assert_answers(feed, "MSET a 1 a/b 2", "OK");
	assert_has_got(peer, "$within/0/a=1, a/b=2 #1, a=1 #1, a=1 #128");
	peer_put_unsubscribe(peer, "#");
	assert_gets(peer, "UNSUBACK 00");
	peer_put_unsubscribe(peer, "#");
	assert_gets(peer, "UNSUBACK 11");
	assert_answers(feed, "MSET a 3 a/b 4", "OK");
	assert_has_got(peer, "$within/0/a=3, a=3 #128");
}

static void retain_handling_decides_on_the_current_values(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *feed = wire_open(node);
	struct peer *peer = peer_connect(node, V5);

	wire_publish(feed, "a/b", "1");
	peer_subscribe(peer, "a/#", RETAINED_NEVER);
	assert_has_got(peer, "");
	wire_publish(feed, "a/c", "2");
	assert_has_got(peer, "a/c=2");
	peer_subscribe(peer, "a/#", RETAINED_IF_NEW);
	assert_has_got(peer, "");
	peer_subscribe(peer, "a/#", AS_PUBLISHED);
	assert_has_got(peer, "a/b=1 retained, a/c=2 retained");
	wire_publish(feed, "a/c", "nan");
	assert_has_got(peer, "a/c=NaN retained");
}

static void a_bad_filter_is_refused_alone(void **state)
{
	static const char *const cases[][2] = {
		{"a/#/b", "SUBACK 8f"},
		{"a+", "SUBACK 8f"},
		{"", "SUBACK 8f"},
		{"$within/x/a", "SUBACK 8f"},
		{"$within/+1/a", "SUBACK 8f"},
		{"$within/1", "SUBACK 8f"},
		{"$within/1/", "SUBACK 8f"},
		{"$within/all/a", "SUBACK 8f"},
		{"=1+", "SUBACK 8f"},
		{"=a%2", "SUBACK 8f"},
		{"$unknown/a", "SUBACK 8f"},
		{"$share/g/a", "SUBACK 9e"},
	};
	struct process *node = start_broker(NULL);
	struct peer *old = peer_connect(node, V3), *new = peer_connect(node, V5);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		peer_put_filter(old, cases[i][0], 0, NULL);
		assert_gets(old, "SUBACK 80");
		peer_put_filter(new, cases[i][0], 0, NULL);
		assert_gets(new, cases[i][1]);
	}
	process_await_error(node, "is not a tolerance");
}

static void unknown_names_can_be_asked_for(void **state)
{
	struct process *node = start_broker(NULL);
	struct peer *peer = peer_connect(node, V3);

	wire_publish(wire_open(node), "A", "1");
	peer_subscribe(peer, "$unknown/=A%2B\"b/c\"", 0);
	assert_gets(peer, "$unknown/=A%2B\"b/c\"=[\"b/c\"]");
}

static void a_value_too_large_for_the_client_is_nan(void **state)
{
	struct process *node = start_broker(NULL);
	struct peer *peer = peer_connect(node, V5, .properties = "27 00000020");

	peer_subscribe(peer, "a", 0);
	wire_publish(wire_open(node), "a", "1 1.00000000000000000000000000000001");
	assert_has_got(peer, "a=1, a=NaN");
}

static void a_paced_client_gets_only_the_latest(void **state)
{
	struct process *node = start_broker(NULL);
	struct peer *peer =
		peer_connect(node, V5, .properties = "26 0004 70616365 0005 3230306d73");
	int count = 1;

	peer_subscribe(peer, "a", 0);
	wire_publish_range(wire_open(node), "a", 1, 2000);
	while (strcmp(peer_read(peer), "a=2000") != 0)
		count++;
	assert_in_range(count, 1, 200);
}

static void a_client_that_stops_reading_skips_to_the_latest(void **state)
{
	enum { BURST = 200000 };
	struct process *node = start_broker(NULL);
	struct peer *peer = peer_connect(node, V3);
	int count = 1;

	peer_subscribe(peer, "+", 0);
	wire_publish_range(wire_open(node), "a", 1, BURST);
	while (strcmp(peer_read(peer), "a=200000") != 0)
		count++;
	assert_in_range(count, 1, BURST / 2);
}

static void a_long_subscribe_is_acknowledged_before_its_values(void **state)
{
	enum { COUNT = 50000 };
	struct process *node = start_broker(NULL);
	struct peer *peer = peer_connect(node, V3);
	g_autoptr(GString) reasons = g_string_new("SUBACK");

	wire_publish(wire_open(node), "0000", "1");
	peer_put_hex(peer, "82 b2ae15 0001"); /* 2 + 7 * COUNT bytes */
	for (int i = 0; i < COUNT; i++) {
		char name[8];

		g_snprintf(name, sizeof(name), "%04x", i);
		peer_put_hex(peer, "0004");
		peer_put_text(peer, name);
		peer_put_hex(peer, "00");
		g_string_append(reasons, " 00");
	}
	assert_gets(peer, reasons->str);
	assert_gets(peer, "0000=1 retained");
}

static void a_bridge_gets_no_echo_and_keeps_no_old_value(void **state)
{
	struct process *source = start_source(NULL);
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct wire *feed = wire_open(source);
	struct peer *bridge = peer_connect(node, BRIDGE);

	wire_publish(feed, "ours", "1");
	peer_subscribe(bridge, "#", 0);
	assert_gets(bridge, "ours=1 retained");
	for (int i = 1; i < 6; i++)
		peer_put_message(bridge, 0, 0, "theirs", (char[]){(char)('0' + i), 0});
	peer_publish(bridge, "theirs", "6");
	wire_publish(feed, "ours", "2");
	assert_gets(bridge, "ours=2 retained");
	wire_publish(feed, "theirs", "7");
	assert_gets(bridge, "theirs=7 retained");
	peer_put_message(bridge, 0, 0, "theirs", "8");
	assert_gets(bridge, "theirs= retained");
	peer_publish(bridge, "json", "{\"t\": 0}");
	wire_publish(feed, "json.t", "1");
	assert_gets(bridge, "json.t=1 retained");
	peer_put_message(bridge, RETAIN, 0, "json", "{\"t\": 2}");
	assert_gets(bridge, "json.t= retained");
	g_free(nodes_stop(node));
	assert_gets(bridge, "ours=NaN retained");
	assert_gets(bridge, "closed");
}

static void a_node_that_stops_serves_others_while_its_readers_get_nan(void **state)
{
	enum { COUNT = 5000 };
	struct process *node = start_broker(NULL);
	struct wire *feed = wire_open(node);
	struct peer *peer = peer_connect(node, V5), *single = peer_connect(node, V3);
	char topic[16];

	for (int i = 0; i < COUNT; i++) {
		g_snprintf(topic, sizeof(topic), "a/%d", i);
		peer_put_message(single, 0, 0, topic, "1");
	}
	peer_publish(single, "b", "2");
	peer_subscribe(single, "b", 0);
	assert_gets(single, "b=2 retained");
	peer_subscribe(peer, "a/+", 0);
	for (int i = 0; i < COUNT; i++)
		assert_contains(peer_read(peer), "=1 retained");
	kill(node->pid, SIGTERM);
	assert_gets(single, "b=NaN");
	assert_answers(feed, "PUBLISH c 3", ":0");
	assert_gets(single, "closed");
	for (int i = 0; i < COUNT; i++)
		assert_true(g_str_has_suffix(peer_read(peer), "=NaN"));
	assert_gets(peer, "DISCONNECT 8b");
}

static void a_bridge_whose_token_ends_keeps_its_own_values(void **state)
{
	const char *token = secret_file_new("old");
	struct process *node = start_broker("--subscribe-token-file", token, "--open", "publish");
	struct peer *bridge = peer_connect(node, BRIDGE, .password = "old");

	peer_subscribe(bridge, "#", 0);
	peer_publish(bridge, "theirs", "1");
	wire_publish(wire_open(node), "ours", "2");
	assert_gets(bridge, "ours=2 retained");
	rewrite(token, "new");
	kill(node->pid, SIGHUP);
	assert_gets(bridge, "ours=NaN retained");
	assert_gets(bridge, "closed");
}

static void what_a_bridge_hands_back_undoes_nothing(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *feed = wire_open(node);

	assert_answers(feed, "MSET a 2 c 5", "OK");
	struct peer *bridge = peer_call(node, &(struct login){.version = BRIDGE});

	peer_put_filter(bridge, "#", 0, NULL);
	peer_put_message(bridge, RETAIN, 0, "a", "1");
	peer_put_message(bridge, RETAIN, 0, "b", "3");
	peer_put_message(bridge, RETAIN, 0, "c", "NaN");
	assert_has_got(bridge, "CONNACK 00, SUBACK 00, a=2 retained, c=5 retained");
	assert_answers(feed, "MGET a b c", "[2 3 5]");
	peer_put_message(bridge, RETAIN, 0, "b", "4");
	assert_has_got(bridge, "");
	assert_answers(feed, "GET b", "4");
}

static void what_a_bridge_has_had_during_an_outage_is_taken(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *feed = wire_open(node);
	struct peer *bridge = peer_connect(node, BRIDGE, "bridge");

	peer_subscribe(bridge, "#", 0);
	peer_publish(bridge, "theirs", "1");
	peer_publish(bridge, "ours", "1");
	peer_publish(bridge, "json", "{\"t\":1}");
	peer_close(bridge);
	for (int round = 2; round <= 3; round++) {
		wire_ask(feed, "PUBLISH ours %d", round + 5);
		bridge = peer_call(node, &(struct login){BRIDGE, .id = "bridge"});
		peer_put_filter(bridge, "#", 0, NULL);
		peer_put_message(bridge, RETAIN, 0, "theirs", round == 2 ? "2" : "3");
		peer_put_message(bridge, RETAIN, 0, "ours", "1");
		peer_put_message(bridge, RETAIN, 0, "json", round == 2 ? "{\"t\":2}" : "{\"t\":3}");
		peer_put_message(bridge, RETAIN, 0, "json.t", round == 2 ? "1" : "2");
		assert_contains(peer_drain(bridge), round == 2 ? "json.t=2" : "json.t=3");
		assert_answers(feed, "MGET theirs json.t ours", round == 2 ? "[2 2 7]" : "[3 3 8]");
		peer_close(bridge);
	}
}

/* Connects a two-way bridge that retains the value as `a`. Returns what it is sent. */
static const char *replay(const struct process *node, const char *value)
{
	struct peer *bridge = peer_call(node, &(struct login){BRIDGE, .id = "bridge"});

	peer_put_filter(bridge, "#", 0, NULL);
	peer_put_message(bridge, RETAIN, 0, "a", value);
	const char *packets = g_intern_string(peer_drain(bridge));

	peer_close(bridge);
	return packets;
}

static void an_item_that_a_replay_started_is_the_bridges(void **state)
{
	struct process *node = start_broker(NULL);

	assert_string_equal(replay(node, "1"), "CONNACK 00, SUBACK 00");
	replay(node, "2");
	assert_answers(wire_open(node), "GET a", "2");
}

static void a_stored_value_that_a_replay_contradicts_is_nan(void **state)
{
	g_autofree char *folder = g_dir_make_tmp("nearcast-XXXXXX", NULL);
	struct process *node = start_broker("--data", folder);

	replay(node, "ON");
	g_free(nodes_stop(node));
	node = start_broker("--data", folder);
	replay(node, "ON");
	assert_answers(wire_open(node), "GET a", "1");
	g_free(nodes_stop(node));
	node = start_broker("--data", folder);
	replay(node, "OFF");
	wire_await_answer(wire_open(node), "GET a", "NaN");
	peers_close_and_remove(state, folder);
}

static void a_token_narrows_filters_and_ends_them(void **state)
{
	const char *key = secret_file_new(SIGNING_SECRET);
	struct process *node = start_broker("--token-key-file", key, "--open", "publish");

	assert_answers(wire_open(node), "MSET us/a 1 uk/b 2", "OK");
	struct peer *peer = peer_connect(node, V5, .password = token_with("'subscribe':['us/*']"));
	struct peer *device = peer_connect(node, V5, .password = token_with("'publish':['us/*']"),
	                                   .will_topic = "us/dead", .will = "9");

	peer_put_filter(peer, "uk/b", 0, NULL);
	peer_put_filter(peer, "=sum(\"*\")", 0, NULL);
	peer_put_filter(peer, "$unknown/=\"uk/c\"", 0, NULL);
	peer_put_filter(peer, "#", AS_PUBLISHED, NULL);
	for (int i = 0; i < 3; i++)
		assert_gets(peer, "SUBACK 87");
	assert_gets(peer, "SUBACK 00");
	assert_gets(peer, "us/a=1 retained");
	rewrite(key, "another secret, which is long enough too");
	kill(node->pid, SIGHUP);
	assert_gets(peer, "us/a=NaN retained");
	assert_gets(peer, "DISCONNECT 87");
	assert_gets(peer, "closed");
	assert_gets(device, "DISCONNECT 87");
	assert_gets(device, "closed");
	assert_answers(wire_open(node), "DEL us/dead", ":0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mqtt_test(wildcards_keep_to_their_levels),
		mqtt_test(only_values_from_before_are_retained),
		mqtt_test(the_retained_flag_goes_by_no_clock),
		mqtt_test(a_current_value_that_nobody_vouches_for_is_retained),
		mqtt_test(overlapping_filters_each_get_a_message),
		mqtt_test(retain_handling_decides_on_the_current_values),
		mqtt_test(a_bad_filter_is_refused_alone),
		mqtt_test(unknown_names_can_be_asked_for),
		mqtt_test(a_value_too_large_for_the_client_is_nan),
		mqtt_test(a_paced_client_gets_only_the_latest),
		mqtt_test(a_client_that_stops_reading_skips_to_the_latest),
		mqtt_test(a_long_subscribe_is_acknowledged_before_its_values),
		mqtt_test(a_bridge_gets_no_echo_and_keeps_no_old_value),
		mqtt_test(a_node_that_stops_serves_others_while_its_readers_get_nan),
		mqtt_test(a_bridge_whose_token_ends_keeps_its_own_values),
		mqtt_test(what_a_bridge_hands_back_undoes_nothing),
		mqtt_test(what_a_bridge_has_had_during_an_outage_is_taken),
		mqtt_test(an_item_that_a_replay_started_is_the_bridges),
		mqtt_test(a_stored_value_that_a_replay_contradicts_is_nan),
		mqtt_test(a_token_narrows_filters_and_ends_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
