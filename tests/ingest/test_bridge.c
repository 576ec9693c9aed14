#include "ingest/broker.h"
#include "tests/client/fixture.h"

#include <hiredis/hiredis.h>
#include <mosquitto.h>
#include <signal.h>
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
	fixture->source = fixture_restart_source(fixture->source);
	fixture_await_value(fixture->source, "home/new", "6");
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

static void ignore_message(void *context, struct span topic, struct span payload, bool is_retained)
{
}

static void mqtt_broker_is_heard_whenever_its_packet_comes(void **state)
{
	struct fixture *fixture = *state;
	const struct broker_settings settings = {.host = "127.0.0.1",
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
	send_redis(fixture, "home", "{\"t\": {\"c\": 20.10}}");
	assert_next_line(fixture->subscriber, "home.on\tNaN");
	process_kill(fixture->broker);
	assert_next_line(fixture->subscriber, "home.t.c\tNaN");
	start_redis(fixture);
	send_redis(fixture, "home", "{\"t\": {\"c\": 20.10}}");
	assert_next_line(fixture->subscriber, "home.t.c\t20.10");
	process_stop(bridge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(payloads_become_numbers_or_nan, set_up, tear_down),
		cmocka_unit_test_setup_teardown(retained_message_starts_an_item_but_revives_none,
	                                        set_up, tear_down),
		cmocka_unit_test_setup_teardown(frozen_mqtt_broker_is_lost_and_found_again, set_up,
	                                        tear_down),
		cmocka_unit_test_setup_teardown(mqtt_broker_is_heard_whenever_its_packet_comes,
	                                        set_up, tear_down),
		cmocka_unit_test_setup_teardown(mqtt_over_tls_is_verified, set_up, tear_down),
		cmocka_unit_test_setup_teardown(mistakes_end_the_bridge_at_once, set_up, tear_down),
		cmocka_unit_test_setup_teardown(redis_channels_give_json_fields_across_a_restart,
	                                        set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
