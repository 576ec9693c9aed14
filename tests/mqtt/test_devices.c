/* Devices that connect, publish and go away, and packets that break the rules. */
#include "tests/mqtt/peer.h"
#include "tests/net/guarded.h"

#include <signal.h>

#define DISCONNECT "e0 00"

static void payloads_are_read_as_by_the_bridge(void **state)
{
	struct process *node = start_broker("--define", "hall.fixed=1");
	struct wire *reader = wire_open(node), *spread = wire_subscribe(node, "=q.ask-q.bid");
	struct peer *device = peer_connect(node, V3);

	peer_publish(device, "hall", "21,5");
	peer_publish(device, "door", "open");
	assert_answers(reader, "MGET hall door", "[21.5 1]");
	peer_publish(device, "hall", "{\"temp\": 19.4, \"fixed\": 7, \"air\": {\"co2\": 610}}");
	assert_answers(reader, "MGET hall hall.temp hall.fixed hall.air.co2", "[NaN 19.4 1 610]");
	peer_publish(device, "hall", "20");
	assert_answers(reader, "MGET hall hall.temp", "[20 NaN]");
	peer_publish(device, "hall", "unavailable");
	peer_publish(device, "$SYS/state", "1");
	peer_publish(device, "=hall", "1");
	assert_answers(reader, "MGET hall $SYS/state", "[NaN null]");

	peer_publish(device, "q", "{\"bid\": 1, \"ask\": 2}");
	wire_await_value(spread, "1");
	peer_publish(device, "q", "{\"bid\": 5, \"ask\": 7}");
	assert_receives(spread, "2");
}

static void a_node_takes_the_options_of_the_bridge(void **state)
{
	struct process *node =
		start_broker("--field", "t", "--item", "id", "--time", "at", "--map=-127=NaN");
	struct peer *device = peer_connect(node, V5);

	peer_publish(device, "r", "[{\"id\":1,\"t\":5,\"at\":1700000009},{\"id\":2,\"t\":-127}]");
	peer_publish(device, "r", "[{\"id\":1,\"t\":4,\"at\":1700000001},{\"id\":3,\"t\":6}]");
	assert_answers(wire_open(node), "MGET r.1 r.2 r.3", "[5 NaN 6]");
}

static void acknowledgements_follow_the_writes_in_order(void **state)
{
	enum { COUNT = 3000 };
	g_autofree char *folder = g_dir_make_tmp("nearcast-XXXXXX", NULL);
	struct process *source = start_broker("--data", folder);
	struct process *nodes[] = {source, start_repository(source, "--mqtt", "127.0.0.1:0")};
	struct wire *reader = wire_open(source);

	for (int node = 0; node < 2; node++) {
		struct peer *device = peer_connect(nodes[node], node ? V3 : V5);
		char text[32];

		for (int id = 1; id <= COUNT; id++) {
			g_snprintf(text, sizeof(text), "%s%d/%d", id % 7 ? "n" : "$SYS/", node,
			           id % 1000);
			peer_put_message(device, QOS_1, id, text, "1");
		}
		for (int id = 1; id <= COUNT; id++) {
			assert_gets(device, "PUBACK");
			g_snprintf(text, sizeof(text), "%04x", id);
			assert_string_equal(peer_body_in_hex(device), text);
		}
	}
	assert_answers(reader, "GET '=count(\"n*\")'", "2000");

	for (int i = 0; i < 40; i++) {
		struct peer *device =
			peer_connect(nodes[i / 20], V3, "once", .will_topic = "dead", .will = "1");
		g_autofree char *topic = g_strdup_printf("once/%d", i);

		peer_put_message(device, 0, 0, topic, "{\"a\":1}");
		peer_put_message(device, 0, 0, topic, "{\"b\":1}");
		peer_put_hex(device, DISCONNECT);
		peer_close(device);
	}
	wire_await_answer(reader, "GET '=sum(\"once/*\")'", "80");
	assert_answers(reader, "GET dead", "null");
	peers_close_and_remove(state, folder);
}

static void qos_2_is_written_once(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *samples = wire_subscribe(node, "a@all");
	struct peer *device = peer_connect(node, V5);

	peer_put_message(device, QOS_2, 7, "a", "1");
	assert_gets(device, "PUBREC");
	peer_put_message(device, QOS_2 | DUPLICATE, 7, "a", "1");
	assert_gets(device, "PUBREC");
	peer_put_hex(device, "62 02 0007  62 02 0007");
	assert_gets(device, "PUBCOMP");
	assert_gets(device, "PUBCOMP 92");
	peer_put_message(device, QOS_2, 7, "a", "2");
	assert_gets(device, "PUBREC");
	assert_receives(samples, "1");
	assert_receives(samples, "2");
}

static void only_disconnect_releases_what_was_streamed(void **state)
{
	static const char *const items[] = {"left", "dropped", "silent"};
	struct process *node = start_broker("--stale-after", "100ms");
	struct wire *reader = wire_open(node);
	struct peer *devices[] = {peer_connect(node, V3), peer_connect(node, V3),
	                          peer_connect(node, V5, .keep_alive = 2)};

	for (int round = 0; round < 2; round++) {
		g_usleep(round * 150000);
		for (int i = 0; i < 3; i++)
			peer_publish(devices[i], items[i], "1");
	}
	peer_publish(devices[1], "once", "2");
	peer_put_hex(devices[0], DISCONNECT);
	assert_gets(devices[0], "closed");
	peer_close(devices[1]);
	assert_gets(devices[2], "DISCONNECT 8d");
	wire_await_answer(reader, "MGET left dropped silent once", "[1 NaN NaN 2]");
}

static void a_will_voids_its_device_and_comes_before_its_return(void **state)
{
	struct process *source = start_source(NULL);
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct login login = {V5, "plug", .will_topic = "plug/LWT", .will = "Offline"};
	struct wire *reader = wire_open(source);
	struct peer *first = peer_log_in(node, &login);

	peer_publish(first, "plug/LWT", "Online");
	peer_publish(first, "plug/power", "5");
	struct peer *second = peer_call(node, &login);

	peer_put_message(second, QOS_1, 1, "plug/LWT", "Online");
	assert_gets(second, "CONNACK 00");
	assert_gets(second, "PUBACK");
	assert_gets(first, "DISCONNECT 8e");
	assert_answers(reader, "MGET plug/LWT plug/power", "[1 NaN]");
	peer_publish(second, "plug/power", "6");
	peer_close(second);
	wire_await_answer(reader, "MGET plug/LWT plug/power", "[0 NaN]");
}

static void a_device_that_streams_is_voided_each_time_it_goes_offline(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *reader = wire_open(node);
	struct peer *device = peer_connect(node, V3);

	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 100; i++)
			peer_put_message(device, 0, 0, "plug/power", i % 2 ? "1" : "2");
		assert_has_got(device, "");
		assert_answers(reader, "GET plug/power", "1");
		peer_publish(device, "plug/online", "0");
		assert_answers(reader, "GET plug/power", "NaN");
	}
}

static void a_will_does_not_bring_a_deleted_item_back(void **state)
{
	struct process *node = start_broker(NULL);
	struct wire *reader = wire_open(node);
	struct peer *device = peer_connect(node, V5, .will_topic = "plug/LWT", .will = "Offline");

	peer_publish(device, "plug/power", "5");
	assert_answers(reader, "DEL plug/power", ":1");
	peer_put_hex(device, "e0 01 04");
	assert_gets(device, "closed");
	assert_answers(reader, "MGET plug/LWT plug/power", "[0 null]");
}

static void a_large_message_costs_a_device_only_that_topic(void **state)
{
	struct process *node = start_broker(NULL);
	struct peer *device = peer_connect(node, V3);
	g_autofree char *picture = g_strnfill(3 << 20, '1');

	peer_publish(device, "a", "1");
	peer_publish(device, "a", picture);
	peer_publish(device, "b", "2");
	assert_answers(wire_open(node), "MGET a b", "[NaN 2]");
}

static void a_write_that_may_succeed_later_is_not_acknowledged(void **state)
{
	struct process *source = start_source("--stale-after", "100ms");
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct peer *old = peer_connect(node, V3), *new = peer_connect(node, V5);

	nodes_kill(source);
	peer_put_message(old, QOS_1, 1, "a", "1");
	peer_put_message(new, QOS_1, 1, "a", "1");
	peer_flush(new);
	assert_gets(old, "closed");
	assert_gets(new, "PUBACK 80");
}

static void a_refused_item_does_not_hide_that_a_source_is_away(void **state)
{
	struct process *node = start_broker("--define", "r.1=1", "--item", "id", "--field", "t",
	                                    "--time", "at", "--stale-after", "300ms");
	struct peer *device = peer_connect(node, V5);

	nodes_kill(start_source("--name", "away", "--owns", "r.2", "--join", node->listen));
	peer_put_message(device, QOS_1, 1, "r",
	                 "[{\"id\":1,\"t\":5,\"at\":1700000001},{\"id\":2,\"t\":6}]");
	assert_gets(device, "PUBACK 80");
}

static void a_refused_item_leaves_the_rest_of_its_message(void **state)
{
	struct process *source = start_broker("--owns", "a.x", "--define", "a.x0=1");
	struct process *nodes[] = {source, start_repository(source, "--mqtt", "127.0.0.1:0")};
	struct wire *reader = wire_open(source);

	for (int i = 0; i < 2; i++) {
		struct peer *device = peer_connect(nodes[i], V5);

		wire_ask(reader, "MSET a.x1 0 a.x2 0 a.x3 0");
		peer_put_message(device, QOS_1, 1, "a", "{\"x0\":5, \"x1\":6, \"x3\":6}");
		peer_put_message(device, QOS_1, 2, "a", "{\"ownerless\":5, \"x2\":7}");
		peer_put_message(device, QOS_1, 3, "a", "{\"x3\":8}");
		assert_gets(device, "PUBACK 90");
		assert_gets(device, "PUBACK 90");
		assert_gets(device, "PUBACK");
		assert_answers(reader, "MGET a.x0 a.x1 a.x2 a.x3", "[1 6 7 8]");
	}
}

static void a_message_voids_items_that_its_node_has_never_read(void **state)
{
	struct process *source = start_source(NULL);
	struct wire *reader = wire_open(source), *feed = wire_open(source);

	wire_ask(reader, "MSET plug/a 1 plug/b.c 2 plugs 3 hall.t 4 hall.u 5 door.t 6");
	assert_answers(feed, "CLIENT HOLD ON", "OK");
	wire_publish(feed, "plug/held", "7");
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");
	struct peer *device = peer_connect(node, V3, .will_topic = "plug/LWT", .will = "Offline");

	wire_publish(feed, "door.own", "8");
	peer_publish(device, "hall", "{\"t\": \"unavailable\", \"name\": \"x\"}");
	peer_publish(device, "door", "");
	assert_answers(reader, "MGET hall.t hall.u hall.name door.t door.own",
	               "[NaN 5 null NaN 8]");
	peer_close(device);
	wire_await_answer(reader, "MGET plug/LWT plug/a plug/b.c plugs plug/held",
	                  "[0 NaN NaN 3 7]");
}

static void what_its_source_has_missed_is_voided_later(void **state)
{
	struct process *source = start_source("--hold", "explicit");
	struct process *node =
		start_repository(source, "--mqtt", "127.0.0.1:0", "--stale-after", "500ms");
	struct peer *plug = peer_connect(node, V3, .will_topic = "plug/LWT", .will = "Offline");
	struct peer *door = peer_connect(node, V5);
	struct wire *reader = wire_open(source);

	wire_ask(reader, "MSET plug/LWT 1 plug/power 5 door 1 told 1 other 1");
	node_freeze(source);
	process_await_error(node, "lost the source");
	peer_close(plug);
	peer_put_message(door, 0, 0, "door", "0");
	peer_put_message(door, QOS_1, 1, "told", "0");
	assert_gets(door, "PUBACK 80");
	assert_has_got(door, "");
	kill(source->pid, SIGCONT);
	wire_await_answer(reader, "MGET plug/power door told other", "[NaN NaN NaN 1]");
}

static struct peer *plug_in(const struct process *node, const char *token)
{
	struct peer *plug = peer_connect(node, V5, .password = token, .will_topic = "plug/LWT",
	                                 .will = "Offline");

	peer_publish(plug, "plug/LWT", "Online");
	peer_publish(plug, "plug/power", "5");
	peer_publish(plug, "plugs", "3");
	return plug;
}

static void a_will_whose_token_has_expired_only_voids(void **state)
{
	struct process *source = start_source(GUARDED);
	struct process *node = start_repository(source, GUARDED, "--mqtt", "127.0.0.1:0");
	struct peer *plug = plug_in(node, token_lasting(2, "'publish':['plug*']"));

	assert_gets(plug, "DISCONNECT 87");
	wire_await_answer(wire_sign_in(source, "staff"), "MGET plug/LWT plug/power plugs",
	                  "[NaN NaN 3]");
}

static void a_will_whose_node_stops_only_voids(void **state)
{
	g_autofree char *folder = g_dir_make_tmp("nearcast-XXXXXX", NULL);
	struct process *source = start_broker("--data", folder);
	struct process *node = start_repository(source, "--mqtt", "127.0.0.1:0");

	plug_in(node, NULL);
	g_free(nodes_stop(node));
	assert_answers(wire_open(source), "MGET plug/LWT plug/power plugs", "[NaN NaN 3]");
	plug_in(source, NULL);
	g_free(nodes_stop(source));
	assert_answers(wire_open(start_source("--data", folder)), "MGET plug/LWT plug/power plugs",
	               "[NaN NaN 3]");
	peers_close_and_remove(state, folder);
}

static void a_token_bounds_what_a_device_can_touch(void **state)
{
	struct process *node = start_broker(GUARDED);

	assert_gets(peer_call(node, &(struct login){.version = V3}), "CONNACK 05");
	assert_gets(peer_call(node, &(struct login){V3, .password = "wrong"}), "CONNACK 04");
	assert_gets(peer_call(node, &(struct login){V5, .password = "wrong"}), "CONNACK 86");
	struct peer *owner =
		peer_connect(node, V5, "same", token_with("'publish':['a/*'],'subscribe':['*']"));
	struct peer *other = peer_connect(node, V5, "same", token_with("'publish':['a/LWT']"));

	peer_publish(owner, "a/temp", "1");
	peer_put_message(other, QOS_1, 1, "a/temp", "2");
	assert_gets(other, "PUBACK 87");
	peer_publish(other, "a/LWT", "offline");
	peer_publish(peer_connect(node, V3, .password = token_with("'subscribe':['*']")), "a/temp",
	             "{");
	peer_put_filter(other, "#", 0, NULL);
	assert_gets(other, "SUBACK 87");
	peer_subscribe(owner, "a/temp", 0);
	assert_gets(owner, "a/temp=1 retained");
	peer_put_message(owner, QOS_1, 1, "a/LWT", "offline");
	assert_gets(owner, "a/temp=NaN");
}

static void connect_says_what_is_not_offered(void **state)
{
	struct process *node = start_broker(NULL);
	struct peer *peer = peer_connect(node, V5, "x", .properties = "11 0000003c");

	assert_string_equal(peer_body_in_hex(peer), "00000c"
	                                            "2700100000"
	                                            "2a00"
	                                            "1100000000");
	assert_contains(peer_body_in_hex(peer_connect(node, V5)), "2a00120024");
	assert_gets(peer_call(node, &(struct login){.version = 3}), "CONNACK 01");
	assert_gets(peer_call(node, &(struct login){V5, .properties = "15 0001 78"}), "CONNACK 8c");
	peer = peer_open(node);
	peer_put_hex(peer, "10 0c 0004 4d515454 04 00 0000 0000");
	assert_gets(peer, "CONNACK 02");
}

static void a_packet_that_breaks_the_rules_ends_the_connection(void **state)
{
	static const char *const cases[][2] = {
		{"36 07 0001 61 0001 00 31", "81"},               /* QoS 3 */
		{"38 05 0001 61 00 31", "81"},                    /* a duplicate at QoS 0 */
		{"32 07 0001 61 0000 00 31", "81"},               /* the identifier 0 */
		{"30 05 0001 ff 00 31", "81"},                    /* not UTF-8 */
		{"30 05 0009 61 00 31", "81"},                    /* a topic past the end */
		{"30 ff ff ff ff 01", "81"},                      /* five bytes of length */
		{"30 07 0001 61 02 7f00 31", "81"},               /* an unknown property */
		{"80 07 0001 00 0001 61 00", "81"},               /* SUBSCRIBE without its flag */
		{"82 07 0001 00 0001 61 40", "81"},               /* a reserved option */
		{"c0 01 00", "81"},                               /* a ping with a body */
		{"30 04 0000 00 31", "82"},                       /* no topic */
		{"30 09 0001 61 04 0100 0100 31", "82"},          /* a property twice */
		{"82 03 0001 00", "82"},                          /* no filter */
		{"82 09 0001 02 0b00 0001 61 00", "82"},          /* the subscription 0 */
		{"20 02 0000", "82"},                             /* a server's packet */
		{"10 0d 0004 4d515454 05 02 0000 00 0000", "82"}, /* CONNECT again */
		{"30 05 0001 23 00 31", "90"},                    /* a wildcard */
		{"30 08 0001 61 03 230001 31", "94"},             /* an alias */
		{"30 80 80 80 01", "95"},                         /* 2 MiB */
	};
	struct process *node = start_broker(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct peer *peer = peer_connect(node, V5);
		g_autofree char *farewell = g_strconcat("DISCONNECT ", cases[i][1], NULL);

		peer_publish(peer, "a", "0");
		peer_put_hex(peer, cases[i][0]);
		assert_gets(peer, farewell);
		assert_gets(peer, "closed");
	}
	struct peer *page = peer_open(node);

	peer_put_text(page, "POST / HTTP/1.1\r\nContent-Length: 20\r\n\r\n");
	peer_put_hex(page, "10 0c 0004 4d515454 04 02 0000 0000  30 04 0001 61 31");
	assert_gets(page, "closed");
	assert_answers(wire_open(node), "GET a", "0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		mqtt_test(payloads_are_read_as_by_the_bridge),
		mqtt_test(a_node_takes_the_options_of_the_bridge),
		mqtt_test(acknowledgements_follow_the_writes_in_order),
		mqtt_test(qos_2_is_written_once),
		mqtt_test(only_disconnect_releases_what_was_streamed),
		mqtt_test(a_will_voids_its_device_and_comes_before_its_return),
		mqtt_test(a_device_that_streams_is_voided_each_time_it_goes_offline),
		mqtt_test(a_will_does_not_bring_a_deleted_item_back),
		mqtt_test(a_large_message_costs_a_device_only_that_topic),
		mqtt_test(a_write_that_may_succeed_later_is_not_acknowledged),
		mqtt_test(a_refused_item_does_not_hide_that_a_source_is_away),
		mqtt_test(a_refused_item_leaves_the_rest_of_its_message),
		mqtt_test(a_message_voids_items_that_its_node_has_never_read),
		mqtt_test(what_its_source_has_missed_is_voided_later),
		mqtt_test(a_will_whose_token_has_expired_only_voids),
		mqtt_test(a_will_whose_node_stops_only_voids),
		mqtt_test(a_token_bounds_what_a_device_can_touch),
		mqtt_test(connect_says_what_is_not_offered),
		mqtt_test(a_packet_that_breaks_the_rules_ends_the_connection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
