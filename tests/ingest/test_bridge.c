/* `nearcast bridge`, with a real Mosquitto and a real Redis. */
#include "ingest/broker.h"
#include "tests/client/fixture.h"

#include <hiredis/hiredis.h>
#include <mosquitto.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

struct fixture {
	struct process *source;
	struct process *subscriber;
	struct process *broker;
	char address[32];
	const char *port;
};

static int set_up(void **state)
{
	struct fixture *fixture = *state = g_new0(struct fixture, 1);
	g_autofree char *path = g_strconcat(g_getenv("PATH"), ":/usr/sbin", NULL);

	g_setenv("PATH", path, TRUE);
	close(fixture_listen(fixture->address));
	fixture->port = strchr(fixture->address, ':') + 1;
	fixture->source = fixture_source(NULL);
	fixture->subscriber = process_start(AT(fixture->source, "subscribe", "ready", "home*"));
	process_await_error(fixture->subscriber, "never heard");
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	process_kill(fixture->broker);
	process_stop(fixture->subscriber);
	process_stop(fixture->source);
	g_free(fixture);
	return 0;
}

static int port_of(const struct fixture *fixture)
{
	return (int)strtol(fixture->port, NULL, 10);
}

/* Mosquitto must keep this user: a change would cancel the signal that ends it with the test. */
static void start_mosquitto(struct fixture *fixture, const char *settings)
{
	g_autofree char *text = g_strdup_printf("user %s\nlistener %s 127.0.0.1\n%s\n",
	                                        g_get_user_name(), fixture->port, settings);

	fixture->broker = process_start(WORDS("mosquitto", "-c", secret_file_new(text)));
	process_await_error(fixture->broker, " running");
}

static void start_redis(struct fixture *fixture)
{
	fixture->broker =
		process_start(WORDS("redis-server", "--bind", "127.0.0.1", "--port", fixture->port,
	                            "--save", "", "--requirepass", "p@ss"));
	while (!strstr(process_read_line(fixture->broker), "Ready to accept"))
		continue;
}

static void on_confirmed(struct mosquitto *client, void *context, int id)
{
	mosquitto_disconnect(client);
}

static void send_mqtt(const struct fixture *fixture, const char *topic, const char *payload,
                      bool retains)
{
	struct mosquitto *client = mosquitto_new(NULL, true, NULL);

	mosquitto_publish_callback_set(client, on_confirmed);
	assert_int_equal(mosquitto_connect(client, "127.0.0.1", port_of(fixture), 60), 0);
	assert_int_equal(
		mosquitto_publish(client, NULL, topic, strlen(payload), payload, 1, retains), 0);
	mosquitto_loop_forever(client, 100, 1);
	mosquitto_destroy(client);
}

/* Waits until the bridge is there to hear it. */
static void send_redis(const struct fixture *fixture, const char *channel, const char *payload)
{
	redisContext *client = redisConnect("127.0.0.1", port_of(fixture));
	long long receivers = 0;

	freeReplyObject(redisCommand(client, "AUTH p@ss"));
	fixture_until(receivers > 0)
	{
		redisReply *reply = redisCommand(client, "PUBLISH %s %s", channel, payload);

		receivers = reply->integer;
		freeReplyObject(reply);
		g_usleep(1000);
	}
	redisFree(client);
}

static const char *url_of(const struct fixture *fixture, const char *start)
{
	static char url[128];

	g_snprintf(url, sizeof(url), "%s%s", start, fixture->address);
	return url;
}

#define BRIDGE(fixture, start, ...) \
	AT((fixture)->source, "bridge", url_of(fixture, start), ##__VA_ARGS__)

static struct process *start_bridge(const char *const *words)
{
	struct process *bridge = process_start(words);

	process_await_error(bridge, "subscribed at");
	return bridge;
}

static void assert_turned_away(const char *const *words, int status, const char *cause)
{
	g_auto(outcome) ended = process_run(words, NULL);

	assert_contains(ended.errors, cause);
	assert_null(strstr(ended.errors, "hush"));
	assert_int_equal(ended.status, status);
}

static void payloads_become_numbers_or_nan(void **state)
{
	static const char *const payloads[][2] = {{"21.50", "home/a b\t21.50"},
	                                          {"ON", "home/a b\t1"},
	                                          {"unavailable", "home/a b\tNaN"},
	                                          {"false", "home/a b\t0"},
	                                          {"", "home/a b\tNaN"},
	                                          {" 7\n", "home/a b\t7"},
	                                          {"255,128,255", "home/a b\tNaN"},
	                                          {"-21,5", "home/a b\t-21.5"},
	                                          {"(3)", "home/a b\tNaN"},
	                                          {"1e3", "home/a b\t1e3"}};
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--topic", "home/+"));

	send_mqtt(fixture, "home/too/deep", "1", false);
	for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
		send_mqtt(fixture, "home/a b", payloads[i][0], false);
		assert_next_line(fixture->subscriber, payloads[i][1]);
	}
	process_await_error(bridge, "\"home/a b\" has no value: \"unavailable\"");
	process_stop(bridge);
	assert_next_line(fixture->subscriber, "home/a b\tNaN");
}

static void retained_message_starts_an_item_but_revives_none(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	fixture_publish(fixture->source, "home/dead nan\n");
	assert_next_line(fixture->subscriber, "home/dead\tNaN");
	send_mqtt(fixture, "home/dead", "5", true);
	send_mqtt(fixture, "home/new", "6", true);
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://"));

	assert_next_line(fixture->subscriber, "home/new\t6");
	send_mqtt(fixture, "home/dead", "7", true);
	assert_next_line(fixture->subscriber, "home/dead\t7");
	process_stop(bridge);
	fixture_await_value(fixture->source, "home/new", "NaN");
	bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--trust-retained"));
	fixture_await_value(fixture->source, "home/new", "6");
	process_stop(bridge);
}

static void frozen_mqtt_broker_is_lost_and_found_again(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	send_mqtt(fixture, "home/a", "1", true);
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--timeout", "1s"));

	assert_next_line(fixture->subscriber, "home/a\t1");
	kill(fixture->broker->pid, SIGSTOP);
	assert_next_line(fixture->subscriber, "home/a\tNaN");
	process_await_error(bridge, "does not answer");
	process_kill(fixture->broker);
	start_mosquitto(fixture, "allow_anonymous true");
	send_mqtt(fixture, "home/b", "2", true);
	assert_next_line(fixture->subscriber, "home/b\t2");
	process_stop(bridge);
}

static void await_input(struct broker *broker)
{
	struct pollfd input = {mqtt_broker.interest(broker).fd, POLLIN, 0};

	fixture_until(poll(&input, 1, 100) == 1);
}

/* As if the packet had come just after the bridge's poll() had returned with no events. */
static void assert_late_packet_is_heard(struct broker *broker)
{
	broker->was_heard = false;
	await_input(broker);
	mqtt_broker.work(broker, 0);
	assert_null(broker->error);
	assert_true(broker->was_heard);
}

static void ignore_message(void *context, const struct topic_message *message)
{
}

static void mqtt_broker_is_heard_whenever_its_packet_comes(void **state)
{
	struct fixture *fixture = *state;
	const struct broker_settings settings = {.address = "127.0.0.1",
	                                         .availability = &(struct availability_rules){0},
	                                         .port = port_of(fixture),
	                                         .filters = WORDS("home/#"),
	                                         .on_message = ignore_message};

	start_mosquitto(fixture, "allow_anonymous true");
	struct broker *broker = mqtt_broker.open(&settings);

	fixture_until(broker->is_subscribed)
	{
		struct pollfd socket = mqtt_broker.interest(broker);

		poll(&socket, 1, 100);
		mqtt_broker.work(broker, 0);
	}
	assert_true(broker->was_heard);
	mqtt_broker.probe(broker);
	assert_late_packet_is_heard(broker);
	send_mqtt(fixture, "home/a", "1", false);
	assert_late_packet_is_heard(broker);
	mqtt_broker.close(broker);
}

static void mqtt_over_tls_is_verified(void **state)
{
	struct fixture *fixture = *state;
	const char *certificate = certificate_new("IP:127.0.0.1");
	g_autofree char *settings = g_strdup_printf("allow_anonymous true\ncertfile %s\nkeyfile %s",
	                                            certificate, certificate);

	start_mosquitto(fixture, settings);
	process_stop(start_bridge(BRIDGE(fixture, "mqtts://", "--broker-ca", certificate)));
	struct process *distrustful = process_start(BRIDGE(fixture, "mqtts://"));

	process_await_error(distrustful, "certificate verify failed");
	process_stop(distrustful);
}

static void mistakes_end_the_bridge_at_once(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous false");
	assert_turned_away(BRIDGE(fixture, "mqtt://me:hush@"), 1, "not authorised");
	assert_turned_away(BRIDGE(fixture, "mqtt://", "--topic", "a/#/b"), 2, "not a topic filter");
	assert_turned_away(BRIDGE(fixture, "amqp://me:hush@"), 2, "mqtt://HOST");
}

static void redis_channels_give_json_fields_across_a_restart(void **state)
{
	struct fixture *fixture = *state;
	struct process *bridge = process_start(BRIDGE(fixture, "redis://:p%40ss@", "--topic", "h*",
	                                              "--field", "t.c", "--field", "on"));

	process_await_error(bridge, "cannot connect");
	start_redis(fixture);
	assert_turned_away(BRIDGE(fixture, "redis://:hush@"), 1, "WRONGPASS");
	send_redis(fixture, "home", "{\"t\": {\"c\": 20.10}, \"on\": true}");
	assert_next_line(fixture->subscriber, "home.t.c\t20.10");
	assert_next_line(fixture->subscriber, "home.on\t1");
	send_redis(fixture, "home", "{\"t\": {\"c\": 20.10}, \"on\": null}");
	assert_next_line(fixture->subscriber, "home.on\tNaN");
	process_kill(fixture->broker);
	assert_next_line(fixture->subscriber, "home.t.c\tNaN");
	start_redis(fixture);
	send_redis(fixture, "home", "{\"t\": {\"c\": 20.10}}");
	assert_next_line(fixture->subscriber, "home.t.c\t20.10");
	process_stop(bridge);
}

static void values_of_one_message_are_one_instant_until_an_item_repeats(void **state)
{
	struct fixture *fixture = *state;
	struct process *spread =
		process_start(AT(fixture->source, "subscribe", "=\"q.7.ask\"-\"q.7.bid\""));

	start_redis(fixture);
	struct process *bridge = start_bridge(BRIDGE(fixture, "redis://:p%40ss@", "--item", "id"));

	assert_contains(process_read_line(spread), "\tNaN");
	send_redis(fixture, "q", "{\"id\": 7, \"bid\": 1, \"ask\": 2}");
	assert_contains(process_read_line(spread), "\t1");
	send_redis(fixture, "q",
	           "[{\"id\": 7, \"bid\": 4, \"ask\": 6}, {\"id\": 7, \"bid\": 10, \"ask\": 13}]");
	assert_contains(process_read_line(spread), "\t2");
	assert_contains(process_read_line(spread), "\t3");
	process_stop(bridge);
	process_stop(spread);
}

static void options_shape_json_payloads(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	struct process *bridge = start_bridge(
		BRIDGE(fixture, "mqtt://", "--item", "id", "--map", "heat=2", "--time", "at"));

	send_mqtt(fixture, "home", "{\"id\":1,\"at\":1700000009,\"temp\":-18.5}", false);
	assert_next_line(fixture->subscriber, "home.1.temp\t-18.5");
	send_mqtt(fixture, "home", "{\"id\":1,\"at\":1700000008,\"temp\":-3}", false);
	send_mqtt(fixture, "home", "{\"id\":2,\"at\":1700000001,\"mode\":\"heat\"}", false);
	assert_next_line(fixture->subscriber, "home.2.mode\t2");
	g_auto(outcome) read = process_run(
		AT(fixture->source, "subscribe", "home.1.temp", "--json", "--count", "1"), NULL);

	assert_contains(read.output, "-18.5,\"time\":1700000009.");
	process_stop(bridge);
}

static void change_that_a_killed_bridge_missed_leaves_no_old_value(void **state)
{
	struct fixture *fixture = *state;
	struct process *source = fixture_source("--stale-after", "500ms");
	const char *const *words = AT(source, "bridge", url_of(fixture, "mqtt://"));

	start_mosquitto(fixture, "allow_anonymous true");
	send_mqtt(fixture, "switch", "ON", true);
	struct process *bridge = start_bridge(words);

	fixture_await_value(source, "switch", "1");
	process_kill(bridge);
	send_mqtt(fixture, "switch", "OFF", true);
	bridge = start_bridge(words);
	fixture_await_value(source, "switch", "NaN");
	process_stop(bridge);
	process_stop(source);
}

static void restart_of_the_source_revives_no_expired_value(void **state)
{
	struct fixture *fixture = *state;
	struct process *source = fixture_source("--expire-after", "old=300ms");
	g_autofree char *address = g_strdup(source->listen);

	start_mosquitto(fixture, "allow_anonymous true");
	send_mqtt(fixture, "old", "21.5", true);
	send_mqtt(fixture, "steady", "6", true);
	struct process *bridge = start_bridge(AT(source, "bridge", url_of(fixture, "mqtt://")));

	fixture_await_value(source, "old", "NaN");
	process_kill(source);
	source = fixture_source("--listen", address, "--data", "none", "--expire-after",
	                        "old=300ms");
	struct process *reader = process_start(AT(source, "subscribe", "old"));

	fixture_await_value(source, "steady", "6");
	assert_next_line(reader, "old\tNaN");
	process_stop(reader);
	process_stop(bridge);
	process_stop(source);
}

/* Leaves a will, and then drops the connection as a device that loses power would. */
static void die_with_will(const struct fixture *fixture, const char *topic, const char *payload)
{
	struct mosquitto *device = mosquitto_new(NULL, true, NULL);

	mosquitto_will_set(device, topic, (int)strlen(payload), payload, 0, true);
	assert_int_equal(mosquitto_connect(device, "127.0.0.1", port_of(fixture), 60), 0);
	fixture_until(poll(&(struct pollfd){mosquitto_socket(device), POLLIN, 0}, 1, 100) == 1);
	mosquitto_destroy(device);
}

static void last_will_outside_the_filter_voids_its_device(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--topic", "home/+/temp",
	                                             "--availability", "hub/state"));

	send_mqtt(fixture, "home/a/temp", "1", false);
	send_mqtt(fixture, "home/b/temp", "2", false);
	assert_next_line(fixture->subscriber, "home/a/temp\t1");
	assert_next_line(fixture->subscriber, "home/b/temp\t2");
	die_with_will(fixture, "home/a/LWT", "Offline");
	assert_next_line(fixture->subscriber, "home/a/temp\tNaN");
	send_mqtt(fixture, "home/b/temp", "3", false);
	assert_next_line(fixture->subscriber, "home/b/temp\t3");
	die_with_will(fixture, "home/hub/state", "{\"state\":\"offline\"}");
	assert_next_line(fixture->subscriber, "home/b/temp\tNaN");
	process_stop(bridge);
}

static void retained_reading_of_a_dead_device_never_shows(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true");
	send_mqtt(fixture, "home/a", "21.5", true);
	send_mqtt(fixture, "home/a/availability", "offline", true);
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--trust-retained"));
	g_autofree char *first = g_strdup(process_read_line(fixture->subscriber));
	const char *second = process_read_line(fixture->subscriber);

	assert_true(!strcmp(first, "home/a\tNaN") || !strcmp(second, "home/a\tNaN"));
	assert_true(!strcmp(first, "home/a/availability\t0") ||
	            !strcmp(second, "home/a/availability\t0"));
	process_stop(bridge);
}

/* Retains 2 on each topic up to burst/2000, with enough padding to fill the kernel's buffers. */
static void send_burst(const struct fixture *fixture)
{
	struct mosquitto *client = mosquitto_new(NULL, true, NULL);
	g_autofree char *payload = g_strdup_printf("%8000s", "2");

	assert_int_equal(mosquitto_connect(client, "127.0.0.1", port_of(fixture), 60), 0);
	for (int i = 1; i <= 2000; i++) {
		g_autofree char *topic = g_strdup_printf("burst/%d", i);

		mosquitto_publish(client, NULL, topic, (int)strlen(payload), payload, 0, true);
	}
	fixture_until(!mosquitto_want_write(client)) mosquitto_loop(client, 100, 1);
	mosquitto_publish_callback_set(client, on_confirmed);
	mosquitto_publish(client, NULL, "done", 0, "", 1, false);
	mosquitto_loop_forever(client, 100, 1);
	mosquitto_destroy(client);
}

/* Freezes the bridge while the broker's queue for it overflows. */
static void lose_end_of_burst(struct fixture *fixture, struct process *bridge)
{
	send_mqtt(fixture, "burst/2000", "1", true);
	fixture_await_value(fixture->source, "burst/2000", "1");
	kill(bridge->pid, SIGSTOP);
	send_burst(fixture);
	process_await_error(fixture->broker, "being dropped");
	kill(bridge->pid, SIGCONT);
	process_await_error(bridge, "max_queued_messages");
}

#define SHORT_QUEUE "allow_anonymous true\nmax_queued_messages 600"

static void value_that_the_broker_dropped_is_not_left_good(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, SHORT_QUEUE);
	struct process *bridge = start_bridge(BRIDGE(fixture, "mqtt://", "--timeout", "1m"));

	lose_end_of_burst(fixture, bridge);
	fixture_await_value(fixture->source, "burst/2000", "NaN");
	fixture_await_value(fixture->source, "burst/1", "2");
	process_stop(bridge);
}

static void trusted_value_that_the_broker_dropped_is_read_again(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, SHORT_QUEUE);
	struct process *bridge =
		start_bridge(BRIDGE(fixture, "mqtt://", "--timeout", "1m", "--trust-retained"));

	lose_end_of_burst(fixture, bridge);
	fixture_await_value(fixture->source, "burst/2000", "2");
	process_stop(bridge);
}

static void client_id_is_sent(void **state)
{
	struct fixture *fixture = *state;

	start_mosquitto(fixture, "allow_anonymous true\nallow_zero_length_clientid false");
	process_stop(start_bridge(BRIDGE(fixture, "mqtt://")));
	process_stop(start_bridge(BRIDGE(fixture, "mqtt://", "--client-id", "cellar")));
	process_await_error(fixture->broker, " as cellar ");
}

/* Plays a broker that turns one caller away with these bytes, and then makes way for a real one. */
static struct process *turn_bridge_away(struct fixture *fixture, const char *start,
                                        struct span refusal, const char *cause)
{
	int listener = fixture_listen(fixture->address);
	struct process *bridge = process_start(BRIDGE(fixture, start));
	int caller = accept(listener, NULL, NULL);
	char greeting[256];

	fixture->port = strchr(fixture->address, ':') + 1;
	assert_true(read(caller, greeting, sizeof(greeting)) > 0);
	assert_int_equal(write(caller, refusal.bytes, refusal.length), refusal.length);
	process_await_error(bridge, cause);
	close(caller);
	close(listener);
	return bridge;
}

static void unavailable_mqtt_broker_is_tried_again(void **state)
{
	struct fixture *fixture = *state;
	struct process *bridge =
		turn_bridge_away(fixture, "mqtt://", (struct span){"\x20\2\0\3", 4}, "unavailable");

	start_mosquitto(fixture, "allow_anonymous true");
	process_await_error(bridge, "subscribed at");
	process_stop(bridge);
}

static void full_redis_is_tried_again(void **state)
{
	struct fixture *fixture = *state;
	struct process *bridge =
		turn_bridge_away(fixture, "redis://:p%40ss@",
	                         span_of("-ERR max number of clients reached\r\n"), "max number");

	start_redis(fixture);
	process_await_error(bridge, "subscribed at");
	process_stop(bridge);
}

static void redis_user_needs_only_to_subscribe(void **state)
{
	struct fixture *fixture = *state;

	start_redis(fixture);
	redisContext *admin = redisConnect("127.0.0.1", port_of(fixture));

	freeReplyObject(redisCommand(admin, "AUTH p@ss"));
	freeReplyObject(redisCommand(admin, "ACL SETUSER ear on nopass &home* +psubscribe"));
	assert_turned_away(BRIDGE(fixture, "redis://ear@", "--topic", "home*", "--topic", "x"), 1,
	                   "NOPERM");
	struct process *bridge = start_bridge(
		BRIDGE(fixture, "redis://ear@", "--topic", "home*", "--timeout", "1500ms"));

	send_redis(fixture, "home", "1");
	assert_next_line(fixture->subscriber, "home\t1");
	freeReplyObject(redisCommand(admin, "CONFIG RESETSTAT"));
	bool was_probed = false;

	fixture_until(was_probed)
	{
		redisReply *counts = redisCommand(admin, "INFO commandstats");

		was_probed = strstr(counts->str, "cmdstat_psubscribe") ||
		             strstr(counts->str, "cmdstat_ping");
		freeReplyObject(counts);
		g_usleep(10000);
	}
	send_redis(fixture, "home", "2");
	assert_next_line(fixture->subscriber, "home\t2");
	redisFree(admin);
	process_stop(bridge);
}

#define story(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		story(payloads_become_numbers_or_nan),
		story(retained_message_starts_an_item_but_revives_none),
		story(frozen_mqtt_broker_is_lost_and_found_again),
		story(mqtt_broker_is_heard_whenever_its_packet_comes),
		story(mqtt_over_tls_is_verified),
		story(mistakes_end_the_bridge_at_once),
		story(redis_channels_give_json_fields_across_a_restart),
		story(values_of_one_message_are_one_instant_until_an_item_repeats),
		story(options_shape_json_payloads),
		story(last_will_outside_the_filter_voids_its_device),
		story(retained_reading_of_a_dead_device_never_shows),
		story(value_that_the_broker_dropped_is_not_left_good),
		story(trusted_value_that_the_broker_dropped_is_read_again),
		story(client_id_is_sent),
		story(unavailable_mqtt_broker_is_tried_again),
		story(full_redis_is_tried_again),
		story(redis_user_needs_only_to_subscribe),
		story(change_that_a_killed_bridge_missed_leaves_no_old_value),
		story(restart_of_the_source_revives_no_expired_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
