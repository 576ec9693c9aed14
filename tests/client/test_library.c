/* The C library against a real source, through each way of driving it. */
#include "tests/client/recorder.h"

#include <event2/event.h>
#include <math.h>
#include <poll.h>
#include <signal.h>

static struct recorder *recorder_at(const struct process *node)
{
	return recorder_new((struct nearcast_options){.servers = node->listen});
}

static int start_source(void **state)
{
	*state = fixture_source(NULL);
	return 0;
}

static int stop_source(void **state)
{
	process_stop(*state);
	return 0;
}

static void subscriber_gets_only_what_its_tolerance_needs(void **state)
{
	struct recorder *recorder = recorder_at(*state);
	gint64 before = g_get_real_time();

	recorder_follow(recorder, "boiler room@0.2");
	recorder_expect(recorder, "connected unknown ");
	assert_contains(recorder->text, "\"boiler room\"");
	fixture_publish(*state,
	                "boiler room 20\nboiler room 20.15\nboiler room 20.30\nboiler room nan\n");
	recorder_expect(recorder, "boiler room=20 boiler room=20.30 boiler room=NaN ");
	assert_in_range(recorder->time / 1000, before, g_get_real_time());
	recorder_free(recorder);
}

static void pattern_finds_items_that_come_later_until_it_is_ended(void **state)
{
	struct recorder *recorder = recorder_at(*state);

	fixture_publish(*state, "home/a 1\nelsewhere 2\n");
	recorder_follow(recorder, "home/*@1");
	recorder_expect(recorder, "connected home/a=1 ");
	fixture_publish(*state, "home/a 1.5\nhome/b 3\n");
	recorder_expect(recorder, "home/b=3 ");
	assert_int_equal(nearcast_unsubscribe_pattern(recorder->client, "home/*@1"), NEARCAST_OK);
	fixture_publish(*state, "home/a 9\n");
	recorder_follow(recorder, "elsewhere");
	recorder_expect(recorder, "elsewhere=2 ");
	recorder_free(recorder);
}

static void get_is_one_blocking_call(void **state)
{
	struct nearcast *client = nearcast_new(
		&(struct nearcast_options){.servers = ((struct process *)*state)->listen});
	struct nearcast_update update;

	fixture_publish(*state, "a@b 101.10\ndead nan\n");
	assert_int_equal(nearcast_get(client, "a@b@0.05", &update), NEARCAST_OK);
	assert_string_equal(update.item, "a@b");
	assert_string_equal(update.value, "101.10");
	assert_true(nearcast_number(&update) == 101.1);
	assert_int_equal(nearcast_get(client, "dead", &update), NEARCAST_OK);
	assert_true(isnan(nearcast_number(&update)));
	fixture_publish(*state, "dead 1234567.125\n");
	assert_int_equal(nearcast_get(client, update.item, &update), NEARCAST_OK);
	assert_string_equal(update.item, "dead");
	assert_int_equal(nearcast_get(client, "never", &update), NEARCAST_NO_VALUE);
	assert_int_equal(nearcast_get(client, "X@abc", &update), NEARCAST_REFUSED);
	assert_contains(nearcast_error(client), "is not a tolerance");
	nearcast_free(client);
}

static void refused_subscription_leaves_the_others_alone(void **state)
{
	struct recorder *recorder = recorder_at(*state);

	fixture_publish(*state, "good 1\n");
	recorder_follow(recorder, "bad\033[2J@-1");
	recorder_follow(recorder, "good");
	recorder_expect(recorder, "connected subscription-refused good=1 ");
	assert_contains(recorder->text, "bad?[2J@-1");
	assert_int_equal(nearcast_unsubscribe(recorder->client, "bad\033[2J@-1"), NEARCAST_MISUSE);
	assert_int_equal(nearcast_subscribe(recorder->client, "good", recorder_on_update, recorder),
	                 NEARCAST_MISUSE);
	recorder_free(recorder);
}

static void publishing_is_pipelined_up_to_a_limit(void **state)
{
	struct recorder *recorder = recorder_at(*state);
	struct nearcast *client = recorder->client;

	assert_int_equal(nearcast_publish(client, "flood", "0"), NEARCAST_NOT_CONNECTED);
	assert_contains(nearcast_error(client), "nearcast_connect()");
	assert_int_equal(nearcast_connect(client), NEARCAST_OK);
	for (int i = 1; i <= NEARCAST_MAX_UNCONFIRMED; i++)
		assert_int_equal(nearcast_publish(client, "flood", i == 7 ? "seven" : "1"),
		                 NEARCAST_OK);
	assert_int_equal(nearcast_publish(client, "flood", "2"), NEARCAST_BUSY);
	assert_int_equal(nearcast_flush(client), NEARCAST_REFUSED);
	assert_contains(nearcast_error(client), "\"seven\"");
	assert_int_equal(recorder->event.ordinal, 7);
	assert_int_equal(nearcast_publish_if_new(client, "flood", "3"), NEARCAST_OK);
	assert_int_equal(nearcast_publish_if_new(client, "fresh", "4"), NEARCAST_OK);
	assert_int_equal(nearcast_flush(client), NEARCAST_OK);
	recorder_follow(recorder, "flood");
	recorder_follow(recorder, "fresh");
	recorder_expect(recorder, "connected value-refused flood=1 fresh=4 ");
	recorder_free(recorder);
}

static void hop_on(void *context, const struct nearcast_update *update)
{
	struct recorder *recorder = context;

	assert_int_equal(nearcast_wait(recorder->client, 0), NEARCAST_MISUSE);
	assert_int_equal(nearcast_unsubscribe(recorder->client, "first"), NEARCAST_OK);
	assert_int_equal(nearcast_publish(recorder->client, "second", update->value), NEARCAST_OK);
	recorder_follow(recorder, "second");
}

static void handler_may_end_its_own_subscription_on_a_libevent_loop(void **state)
{
	struct event_base *loop = event_base_new();
	struct recorder *recorder = recorder_at(*state);

	fixture_publish(*state, "first 5\n");
	assert_int_equal(nearcast_attach(recorder->client, loop), NEARCAST_OK);
	nearcast_subscribe(recorder->client, "first", hop_on, recorder);
	fixture_until(strstr(recorder->story->str, "second=5")) event_base_loop(loop, EVLOOP_ONCE);
	nearcast_publish(recorder->client, "second", "6");
	fixture_until(strstr(recorder->story->str, "second=6")) event_base_loop(loop, EVLOOP_ONCE);
	recorder_free(recorder);
	event_base_free(loop);
}

static void any_other_loop_can_drive_a_client(void **state)
{
	struct recorder *recorder = recorder_at(*state);

	fixture_publish(*state, "looped 7\n");
	recorder_follow(recorder, "looped");
	fixture_until(strstr(recorder->story->str, "looped=7"))
	{
		struct nearcast_interest interest = nearcast_interest(recorder->client);

		poll(&(struct pollfd){interest.descriptor, interest.events, 0}, 1,
		     interest.timeout_ms);
		assert_int_equal(nearcast_process(recorder->client), NEARCAST_OK);
	}
	recorder_free(recorder);
}

static void client_of_a_dead_repository_finds_the_source_by_itself(void **state)
{
	struct process *repository = fixture_repository((struct process *)*state);
	struct recorder *recorder = recorder_at(repository);

	fixture_publish(*state, "moved 1\n");
	recorder_follow(recorder, "moved@5");
	recorder_expect(recorder, "connected moved=1 ");
	process_kill(repository);
	recorder_expect(recorder, "disconnected moved=NaN connected moved=1 ");
	assert_string_equal(nearcast_server(recorder->client), ((struct process *)*state)->listen);
	recorder_free(recorder);
}

static void moving_to_a_node_with_an_older_copy_does_not_go_back(void **state)
{
	struct process *source = fixture_source("--layout", "levels", "--cooperation", "full");
	struct process *behind = fixture_repository(source, "--want", "X@50");

	fixture_publish(source, "X 1\n");
	fixture_await_value(behind, "X@100", "1");
	fixture_publish(source, "X 3\n");
	struct process *ahead = fixture_repository(source);
	g_autofree char *both = g_strconcat(ahead->listen, ",", behind->listen, NULL);
	struct recorder *recorder = recorder_new((struct nearcast_options){.servers = both});

	fixture_await_value(ahead, "X@100", "3");
	recorder_follow(recorder, "X@100");
	recorder_expect(recorder, "connected X=3 ");
	fixture_await_value(behind, "X@100", "1");
	process_kill(ahead);
	recorder_expect(recorder, "disconnected X=NaN connected X=3 ");
	assert_string_equal(nearcast_server(recorder->client), behind->listen);
	recorder_free(recorder);
	process_stop(behind);
	process_stop(source);
}

static void writing_to_a_dead_node_raises_no_signal(void **state)
{
	const char *certificate = certificate_new("IP:127.0.0.1");

	for (int has_tls = 0; has_tls < 2; has_tls++) {
		struct process *source = fixture_source(has_tls ? "--tls-cert" : NULL, certificate);
		struct recorder *recorder = recorder_new((struct nearcast_options){
			.servers = source->listen, .tls_ca = has_tls ? certificate : NULL});

		signal(SIGPIPE, SIG_DFL);
		assert_int_equal(nearcast_connect(recorder->client), NEARCAST_OK);
		process_kill(source);
		while (nearcast_publish(recorder->client, "X", "1") == NEARCAST_OK)
			continue;
		assert_int_equal(nearcast_flush(recorder->client), NEARCAST_NOT_CONNECTED);
		assert_contains(nearcast_error(recorder->client),
		                "65536 values may not have arrived");
		assert_ptr_equal(signal(SIGPIPE, SIG_IGN), SIG_DFL);
		recorder_free(recorder);
	}
}

static void assert_connecting_fails(struct nearcast_options options, const char *cause)
{
	struct recorder *recorder = recorder_new(options);

	assert_int_not_equal(nearcast_connect(recorder->client), NEARCAST_OK);
	assert_contains(nearcast_error(recorder->client), cause);
	recorder_expect(recorder, "unreachable ");
	recorder_free(recorder);
}

static void tls_verifies_the_certificate_and_the_name(void **state)
{
	const char *certificate = certificate_new("IP:127.0.0.1");
	struct process *source = fixture_source("--tls-cert", certificate);
	g_autofree char *by_name = g_strconcat("localhost", strchr(source->listen, ':'), NULL);
	struct nearcast_options options = {.servers = source->listen, .tls_ca = certificate};
	struct recorder *recorder = recorder_new(options);

	assert_int_equal(nearcast_connect(recorder->client), NEARCAST_OK);
	nearcast_publish(recorder->client, "secret", "1");
	recorder_follow(recorder, "secret");
	recorder_expect(recorder, "connected secret=1 ");
	options.servers = by_name;
	assert_connecting_fails(options, "hostname mismatch");
	assert_connecting_fails((struct nearcast_options){.servers = source->listen, .tls = true},
	                        "not trusted");
	options.tls_ca = secret_file_new("");
	assert_connecting_fails(options, "cannot read certificates");
	recorder_free(recorder);
	process_stop(source);
}

static void count_update(void *count, const struct nearcast_update *update)
{
	++*(int *)count;
}

/* Waits only as the client says, and fails where it would have to be rescued by its own ping. */
static void drive_once(struct nearcast *client)
{
	struct nearcast_interest interest = nearcast_interest(client);
	struct pollfd watched = {.fd = interest.descriptor, .events = interest.events};

	if (interest.timeout_ms > 0)
		assert_int_equal(poll(&watched, 1, 60000), 1);
	assert_int_equal(nearcast_process(client), NEARCAST_OK);
}

static void tls_leaves_none_of_a_burst_unsent_or_unread(void **state)
{
	enum { ITEMS = 20000 };
	const char *certificate = certificate_new("IP:127.0.0.1");
	struct process *source = fixture_source("--tls-cert", certificate);
	struct nearcast *client = nearcast_new(&(struct nearcast_options){
		.servers = source->listen, .tls_ca = certificate, .timeout_ms = 600000});
	int updates = 0;

	assert_int_equal(nearcast_connect(client), NEARCAST_OK);
	nearcast_subscribe_pattern(client, "*", count_update, &updates);
	/* The node stands still, and the names are long, so that the socket fills. */
	kill(source->pid, SIGSTOP);
	for (int i = 0; i < ITEMS; i++) {
		g_autofree char *item = g_strdup_printf("%0250d", i);

		assert_int_equal(nearcast_publish(client, item, "1"), NEARCAST_OK);
	}
	kill(source->pid, SIGCONT);
	while (updates < ITEMS || nearcast_unconfirmed(client) > 0)
		drive_once(client);
	assert_int_equal(updates, ITEMS);
	nearcast_free(client);
	process_stop(source);
}

static void malformed_address_is_an_error(void **state)
{
	static const char *const addresses[] = {"", "7400", "host", "::1:80", "a:70000", "a:1x"};

	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		assert_connecting_fails((struct nearcast_options){.servers = addresses[i]},
		                        "HOST:PORT");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(subscriber_gets_only_what_its_tolerance_needs),
		cmocka_unit_test(pattern_finds_items_that_come_later_until_it_is_ended),
		cmocka_unit_test(get_is_one_blocking_call),
		cmocka_unit_test(refused_subscription_leaves_the_others_alone),
		cmocka_unit_test(publishing_is_pipelined_up_to_a_limit),
		cmocka_unit_test(handler_may_end_its_own_subscription_on_a_libevent_loop),
		cmocka_unit_test(any_other_loop_can_drive_a_client),
		cmocka_unit_test(client_of_a_dead_repository_finds_the_source_by_itself),
		cmocka_unit_test(moving_to_a_node_with_an_older_copy_does_not_go_back),
		cmocka_unit_test(writing_to_a_dead_node_raises_no_signal),
		cmocka_unit_test(tls_verifies_the_certificate_and_the_name),
		cmocka_unit_test(tls_leaves_none_of_a_burst_unsent_or_unread),
		cmocka_unit_test(malformed_address_is_an_error),
	};

	return cmocka_run_group_tests(tests, start_source, stop_source);
}
