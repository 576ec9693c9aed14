/* What becomes of the items of the library and the commands, when they or the source die. */
#include "client/subscriptions.h"
#include "ingest/connect.h"
#include "tests/client/fixture.h"

#include <signal.h>

#define STALE_AFTER_MS 100
#define impatient_source(...) \
	fixture_source("--stale-after", G_STRINGIFY(STALE_AFTER_MS) "ms", __VA_ARGS__)
#define assert_ok(call) assert_int_equal(call, NEARCAST_OK)

static struct nearcast *client_of(const struct process *node)
{
	struct nearcast *client = nearcast_new(&(struct nearcast_options){.servers = node->listen});

	assert_ok(nearcast_connect(client));
	return client;
}

/* Checks the value, of which "" is none, and returns its time. */
static int64_t assert_value(const struct process *node, const char *item, const char *value)
{
	g_autoptr(nearcast) client = client_of(node);
	struct nearcast_update update = {.value = ""};

	assert_int_equal(nearcast_get(client, item, &update),
	                 *value ? NEARCAST_OK : NEARCAST_NO_VALUE);
	assert_string_equal(update.value, value);
	return update.time;
}

static void run_well(const char *const *words)
{
	g_auto(outcome) ended = process_run(words, NULL);

	assert_string_equal(ended.errors, "");
	assert_int_equal(ended.status, 0);
}

/* Returns once every connection that has ended has had its effect. */
static void outlast_holds(const struct process *source)
{
	struct nearcast *last = client_of(source);

	assert_ok(nearcast_hold(last, NEARCAST_HOLD_ALL));
	assert_ok(nearcast_publish(last, "last", "1"));
	assert_ok(nearcast_flush(last));
	nearcast_abandon(last);
	fixture_await_value(source, "last", "NaN");
}

static void stream(struct nearcast *client, const char *item)
{
	assert_ok(nearcast_publish(client, item, "1"));
	assert_ok(nearcast_flush(client));
	g_usleep((STALE_AFTER_MS + 1) * 1000);
	assert_ok(nearcast_publish(client, item, "1"));
	assert_ok(nearcast_flush(client));
}

static void freeing_a_client_releases_its_items(void **state)
{
	struct process *source = impatient_source(NULL);
	struct nearcast *freed = client_of(source);
	struct nearcast *abandoned = client_of(source);

	stream(freed, "freed");
	stream(abandoned, "abandoned");
	assert_ok(nearcast_publish(freed, "unflushed", "2"));
	nearcast_free(freed);
	nearcast_abandon(abandoned);
	outlast_holds(source);
	assert_value(source, "freed", "1");
	assert_value(source, "unflushed", "2");
	assert_value(source, "abandoned", "NaN");
	process_stop(source);
}

static struct process *restart(struct process *source)
{
	g_autofree char *address = g_strdup(source->listen);

	process_kill(source);
	return impatient_source("--listen", address, "--data", "none", "--define", "n=count(X,1h)");
}

static void reconnect(struct nearcast *client)
{
	fixture_until(!nearcast_server(client)) nearcast_wait(client, 10);
	fixture_until(nearcast_connect(client) == NEARCAST_OK);
	assert_ok(nearcast_flush(client));
}

static void the_library_restores_what_it_streamed_as_it_was(void **state)
{
	struct process *source = impatient_source(NULL);
	g_autoptr(nearcast) client = client_of(source);

	stream(client, "X");
	stream(client, "overtaken");
	stream(client, "deleted");
	assert_ok(nearcast_publish(client, "once", "1"));
	assert_ok(nearcast_publish(client, "X", "refused"));
	assert_int_equal(nearcast_flush(client), NEARCAST_REFUSED);
	run_well(AT(source, "publish", "overtaken", "2"));
	run_well(AT(source, "delete", "deleted", "unknown"));
	fixture_until(!nearcast_is_last_publisher(client, "deleted")) nearcast_wait(client, 10);
	int64_t time = assert_value(source, "X", "1");

	source = restart(source);
	reconnect(client);
	assert_int_equal(assert_value(source, "X", "1"), time);
	assert_value(source, "n", "0");
	assert_value(source, "=count(\"*\")", "1");
	process_stop(source);
}

static void a_client_that_holds_all_publishes_through_an_outage(void **state)
{
	struct process *source = impatient_source(NULL);
	g_autoptr(nearcast) client = client_of(source);
	const struct nearcast_pair quote[] = {{"bid", "1"}, {"ask", "1.0000000000000000000000001"}};

	assert_ok(nearcast_hold(client, NEARCAST_HOLD_ALL));
	assert_ok(nearcast_publish_together(client, quote, 2, 1000000000123));
	assert_ok(nearcast_publish_at(client, "bid", "0", 1000000000122));
	for (int i = 0; i < 2 * NEARCAST_MAX_TOGETHER; i++) {
		g_autofree char *item = g_strdup_printf("many/%d", i);

		assert_ok(nearcast_publish(client, item, "1"));
	}
	assert_ok(nearcast_delete(client, "many/0"));
	assert_ok(nearcast_flush(client));
	source = restart(source);
	fixture_until(!nearcast_server(client)) nearcast_wait(client, 10);
	assert_ok(nearcast_publish(client, "X", "5"));
	assert_ok(nearcast_publish(client, "Y", "5"));
	assert_ok(nearcast_publish_at(client, "ask", "0", 1));
	assert_int_equal(nearcast_flush(client), NEARCAST_NOT_CONNECTED);
	run_well(AT(source, "publish", "Y", "6"));
	run_well(AT(source, "delete", "many/1"));
	reconnect(client);
	assert_int_equal(assert_value(source, "bid", "1"), 1000000000123);
	assert_value(source, "ask", quote[1].value);
	assert_value(source, "X", "5");
	assert_value(source, "Y", "6");
	assert_value(source, "=sum(\"many/*\")", "19998");
	assert_int_equal(nearcast_publish_together(client, quote, 0, 0), NEARCAST_MISUSE);
	assert_int_equal(nearcast_publish_at(client, "X", "1", -1), NEARCAST_MISUSE);
	process_stop(source);
}

static void a_client_that_holds_all_needs_no_node_for_its_first_value(void **state)
{
	struct process *source = impatient_source(NULL);
	g_autoptr(nearcast) client =
		nearcast_new(&(struct nearcast_options){.servers = source->listen});

	assert_ok(nearcast_hold(client, NEARCAST_HOLD_ALL));
	assert_ok(nearcast_publish(client, "X", "1"));
	reconnect(client);
	assert_value(source, "X", "1");
	process_stop(source);
}

/* `nearcast publish` on a pipe, which has streamed NAME and published NAME.once. */
static struct process *start_feed(const struct process *source, const char *name,
                                  const char *option)
{
	struct process *feed =
		process_start(WORDS("nearcast", "publish", "--server", source->listen, option));
	g_autofree char *first = g_strdup_printf("%s.once 1\n%s 1\n", name, name);
	g_autofree char *second = g_strdup_printf("%s 2\n", name);

	process_write(feed, first);
	fixture_await_value(source, name, "1");
	g_usleep((STALE_AFTER_MS + 1) * 1000);
	process_write(feed, second);
	fixture_await_value(source, name, "2");
	return feed;
}

static void finish_well(struct process *process)
{
	g_auto(outcome) ended = process_finish(process);

	assert_int_equal(ended.status, 0);
}

static void the_end_of_a_pipe_releases_only_what_was_not_streamed(void **state)
{
	struct process *source = impatient_source("--hold", "explicit");

	finish_well(start_feed(source, "ends", NULL));
	finish_well(start_feed(source, "kept", "--keep"));
	process_stop(start_feed(source, "stopped", "--keep"));
	process_kill(start_feed(source, "killed", NULL));
	outlast_holds(source);
	assert_value(source, "ends", "NaN");
	assert_value(source, "ends.once", "1");
	assert_value(source, "kept", "2");
	assert_value(source, "stopped", "2");
	assert_value(source, "killed", "NaN");
	assert_value(source, "killed.once", "NaN");
	process_stop(source);
}

static void a_frozen_feed_is_nan_until_it_thaws(void **state)
{
	struct process *source = impatient_source("--define", "n=count(X,1h)");
	struct process *feed = start_feed(source, "X", NULL);

	process_write(feed, "Y 1\nZ 1\n");
	fixture_await_value(source, "Z", "1");
	kill(feed->pid, SIGSTOP);
	fixture_await_value(source, "X", "NaN");
	run_well(AT(source, "publish", "Y", "7"));
	run_well(AT(source, "delete", "Z"));
	kill(feed->pid, SIGCONT);
	fixture_await_value(source, "X", "2");
	assert_value(source, "n", "2");
	assert_value(source, "Y", "7");
	assert_value(source, "Z", "");
	process_kill(feed);
	process_stop(source);
}

static void a_feed_whose_input_ends_waits_for_the_source(void **state)
{
	struct process *source = impatient_source(NULL);
	struct process *feed = start_feed(source, "X", "--keep");
	g_autofree char *address = g_strdup(source->listen);

	process_kill(source);
	process_await_error(feed, "lost");
	close(feed->input);
	feed->input = -1;
	source = impatient_source("--listen", address, "--data", "none");
	finish_well(feed);
	outlast_holds(source);
	assert_value(source, "X", "2");
	process_stop(source);
}

static void a_client_restores_through_a_node_when_the_owner_is_back(void **state)
{
	struct process *source = impatient_source(NULL);
	struct process *repository = fixture_repository(source, "--stale-after", "400ms");
	g_autofree char *address = g_strdup(source->listen);
	g_autoptr(nearcast) client = client_of(repository);

	assert_ok(nearcast_hold(client, NEARCAST_HOLD_ALL));
	assert_ok(nearcast_publish(client, "X", "1"));
	assert_ok(nearcast_flush(client));
	int64_t time = assert_value(source, "X", "1");

	process_kill(source);
	assert_ok(nearcast_publish(client, "Y", "2"));
	assert_int_equal(nearcast_flush(client), NEARCAST_NOT_CONNECTED);
	assert_true(nearcast_awaits_owner(client));
	assert_ok(nearcast_hold(client, NEARCAST_HOLD_NOTHING));
	assert_int_equal(nearcast_flush(client), NEARCAST_NOT_CONNECTED);
	source = impatient_source("--listen", address, "--data", "none");
	fixture_until(nearcast_flush(client) == NEARCAST_OK) nearcast_wait(client, 10);
	nearcast_abandon(g_steal_pointer(&client));
	outlast_holds(repository);
	assert_int_equal(assert_value(source, "X", "1"), time);
	assert_value(source, "Y", "2");
	process_stop(repository);
	process_stop(source);
}

static void a_feed_moves_to_another_node_when_its_own_dies(void **state)
{
	struct process *source = impatient_source("--define", "n=count(X,1h)");
	struct process *first = fixture_repository(source, "--stale-after", "400ms");
	struct process *second = fixture_repository(source, "--stale-after", "400ms");
	g_autofree char *servers = g_strconcat(first->listen, ",", second->listen, NULL);
	struct process *feed = process_start(WORDS("nearcast", "publish", "--server", servers));

	process_write(feed, "X 1\n");
	fixture_await_value(source, "X", "1");
	kill(feed->pid, SIGSTOP);
	process_kill(first);
	fixture_await_value(source, "X", "NaN");
	kill(feed->pid, SIGCONT);
	fixture_await_value(source, "X", "1");
	assert_value(source, "n", "1");
	kill(feed->pid, SIGSTOP);
	fixture_await_value(source, "X", "NaN");
	process_kill(feed);
	process_stop(second);
	process_stop(source);
}

static void operands_and_the_rows_of_one_instant_go_together(void **state)
{
	struct process *source = impatient_source("--define", "worst=max(bid-ask,1h)", "--define",
	                                          "n=count(bid,1h)");
	g_auto(outcome) replayed =
		process_run(AT(source, "replay", "-", "--speed", "max"),
	                    "time,item,value\n0,bid,1\n0,ask,2\n1,bid,5\n1,ask,6\n"
	                    "1,bid,7\n1,ask,8\n");

	assert_int_equal(replayed.status, 0);
	run_well(AT(source, "publish", "bid", "20", "ask", "21", "--at", "1000.5"));
	outlast_holds(source);
	assert_value(source, "worst", "-1");
	assert_value(source, "n", "4");
	assert_int_equal(assert_value(source, "ask", "21"), 1000500000000);
	process_stop(source);
}

static void count_update(void *count, const struct nearcast_update *update)
{
	++*(int *)count;
}

static void a_pattern_does_not_remember_every_deleted_item(void **state)
{
	enum { ROUNDS = 30, NAMES = 1000 };
	struct process *source = fixture_source(NULL);
	g_autoptr(nearcast) client = client_of(source);
	int updates = 0;

	assert_ok(nearcast_subscribe_pattern(client, "job/*", count_update, &updates));
	for (int step = 0; step < 2 * ROUNDS; step++) {
		for (int i = 0; i < NAMES; i++) {
			g_autofree char *name = g_strdup_printf("job/%d/%d", step / 2, i);

			assert_ok(step % 2 ? nearcast_delete(client, name)
			                   : nearcast_publish(client, name, "1"));
		}
		fixture_until(updates == (step + 1) * NAMES) nearcast_wait(client, 1);
	}
	assert_in_range(HASH_COUNT(client->subscriptions[true]->copies), NAMES, ROUNDS * NAMES / 2);
	g_clear_pointer(&client, nearcast_free);
	process_stop(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(freeing_a_client_releases_its_items),
		cmocka_unit_test(the_library_restores_what_it_streamed_as_it_was),
		cmocka_unit_test(a_client_that_holds_all_publishes_through_an_outage),
		cmocka_unit_test(a_client_that_holds_all_needs_no_node_for_its_first_value),
		cmocka_unit_test(the_end_of_a_pipe_releases_only_what_was_not_streamed),
		cmocka_unit_test(a_frozen_feed_is_nan_until_it_thaws),
		cmocka_unit_test(a_feed_whose_input_ends_waits_for_the_source),
		cmocka_unit_test(a_client_restores_through_a_node_when_the_owner_is_back),
		cmocka_unit_test(a_feed_moves_to_another_node_when_its_own_dies),
		cmocka_unit_test(a_pattern_does_not_remember_every_deleted_item),
		cmocka_unit_test(operands_and_the_rows_of_one_instant_go_together),
	};

	return cmocka_run_group_tests_name("holds", tests, NULL, NULL);
}
