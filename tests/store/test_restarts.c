/* What a real source brings back, and what waits for its disk. */
#include "tests/http/web.h"
#include "tests/store/stored_source.h"

#include <inttypes.h>

/* The time that comes with the item's value, which the caller frees. */
static char *time_of(const struct process *source, const char *item)
{
	struct wire *wire = wire_open(source);

	assert_answers(wire, "CLIENT STAMPS ON", "OK");
	g_auto(GStrv) stamped = g_strsplit(wire_ask(wire, "GET %s", item), " ", -1);

	assert_int_equal(g_strv_length(stamped), 3);
	return g_strdup(stamped[1]);
}

static struct wire *open_holder(const struct process *source)
{
	struct wire *wire = wire_open(source);

	assert_answers(wire, "CLIENT HOLD ON", "OK");
	return wire;
}

static void a_clean_stop_keeps_values_and_times_but_not_what_was_held(void **state)
{
	struct process *source = start_stored(NULL);

	wire_publish(wire_open(source), "limit", "1 2 101.10");
	wire_publish(wire_open(source), "broken", "nan");
	wire_publish(open_holder(source), "price", "7");
	g_autofree char *before = time_of(source, "limit");

	stop_cleanly(source);
	source = start_stored(NULL);
	g_autofree char *after = time_of(source, "limit");
	struct wire *wire = wire_open(source);

	assert_answers(wire, "MGET limit broken price other", "[101.10 NaN NaN null]");
	assert_string_equal(after, before);
	wire_publish(wire, "price", "8");
	assert_answers(wire, "GET price", "8");
}

static void a_released_value_stands(void **state)
{
	struct process *source = start_stored(NULL);
	struct wire *holder = open_holder(source);

	wire_publish(holder, "price", "7");
	assert_answers(holder, "QUIT", "OK");
	stop_cleanly(source);
	assert_answers(wire_open(start_stored(NULL)), "GET price", "7");
}

static void a_power_cut_keeps_quiet_values_and_every_name(void **state)
{
	struct process *source = start_stored(NULL);
	struct wire *wire = wire_open(source);

	assert_answers(wire, "MSET tank/a 100 tank/b 200 tank/c 300.0625", "OK");
	disk_await_text("300.0625");
	wire_publish(wire, "tank/b", "201");
	wire_publish(wire, "tank/d", "5");
	assert_answers(wire, "DEL tank/c", ":1");
	cut_power(source);
	wire = wire_open(start_stored(NULL));
	assert_answers(wire, "MGET tank/a tank/b tank/c tank/d", "[100 NaN null NaN]");
	assert_answers(wire, "GET =sum(\"tank/*\")", "NaN");
	wire_publish(wire, "tank/b", "202");
	assert_answers(wire, "GET =sum(\"tank/*\")", "NaN");
	wire_publish(wire, "tank/d", "6");
	assert_answers(wire, "GET =sum(\"tank/*\")", "308");
}

/* Starts a source whose store has the values of these items, so that each is quiet. */
static struct process *start_with(const char *pairs, const char *const *options)
{
	struct process *source = start_stored(NULL);

	assert_string_equal(wire_ask(wire_open(source), "MSET %s", pairs), "OK");
	stop_cleanly(source);
	return stored_source_start(options);
}

/* Once this returns, the source has dealt with all that was sent to it before. */
static void catch_up(struct wire *wire)
{
	assert_answers(wire, "PING", "PONG");
	assert_answers(wire, "PING", "PONG");
}

static void only_the_first_change_of_a_quiet_item_waits_for_the_disk(void **state)
{
	struct process *source = start_with("quiet 1 same 2", WORDS(NULL));
	struct wire *feed = open_holder(source), *other = wire_open(source);
	struct wire *waiting = wire_open(source), *reader = wire_subscribe(source, "quiet");

	assert_receives(reader, "1");
	wire_publish(feed, "price", "7");
	disk_stall();
	wire_send(waiting, "PUBLISH quiet 3\r\nGET quiet");
	catch_up(other);
	wire_publish(feed, "price", "8 9");
	wire_publish(other, "same", "2");
	assert_answers(other, "MGET quiet price =quiet+price", "[1 9 10]");
	assert_answers(reader, "PING", "[pong ]");
	disk_resume();
	assert_reads(waiting, ":1");
	assert_reads(waiting, "3");
	assert_receives(reader, "3");
}

static void nobody_learns_of_a_change_that_a_power_cut_undoes(void **state)
{
	static const char *const changes[] = {
		"PUBLISH a 3", "MSET a 3 b 4",
		"DEL a",       "SETNX c 5",
		"DEL b a",     "PUBLISH a 3 AT 1000000",
		"PUBLISH c 5", "MULTI\r\nPUBLISH b 4\r\nEXEC",
	};
	struct process *source = start_with("a 1 b 2", WORDS(NULL));

	for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
		struct wire *other = wire_open(source);

		disk_stall();
		wire_send(wire_open(source), "%s", changes[i]);
		catch_up(other);
		assert_answers(other, "MGET a b c =sum(\"*\")", "[1 2 null 3]");
		cut_power(source);
		source = start_stored(NULL);
	}
	assert_answers(wire_open(source), "MGET a b c", "[1 2 null]");
}

static long commits_so_far(void)
{
	g_autofree char *note = scratch_read("data/lock");

	return strtol(note, NULL, 10);
}

static void pipelined_changes_share_commits(void **state)
{
	static const char *const formats[] = {
		"PUBLISH a# 1\r\n",
		"PUBLISH b# 1 AT 1000000\r\n",
		"MSET c# 1 d# 2\r\n",
		"SETNX e# 1\r\n",
		"MSETAT 1000000 h# 1\r\nPING x\r\n",
		"DEL a#\r\n",
		"PUBLISH f# 1\r\nDEL f#\r\n",
		"MULTI\r\nPUBLISH g# 1\r\nEXEC\r\n",
	};
	enum { EACH = 1000 };
	struct wire *wire = wire_open(start_stored(NULL));

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		g_autoptr(GString) commands = g_string_new(NULL);
		long before = commits_so_far();

		for (int item = 0; item < EACH; item++) {
			g_autoptr(GString) command = g_string_new(formats[i]);
			g_autofree char *number = g_strdup_printf("%d", item);

			g_string_replace(command, "#", number, 0);
			g_string_append(commands, command->str);
		}
		wire_send(wire, "%sPING", commands->str);
		while (strcmp(wire_read(wire), "PONG") != 0)
			continue;
		assert_in_range(commits_so_far() - before, 1, EACH / 10);
	}
	assert_answers(wire, "GET =count(\"*\")", "6000");
}

static void a_refused_publish_leaves_no_name_behind(void **state)
{
	struct process *source = start_stored(NULL);
	struct wire *wire = wire_open(source);

	wire_send(wire, "PUBLISH a 1\r\nPUBLISH b wrong\r\nMSET c 1 d wrong\r\n"
	                "MULTI\r\nPUBLISH e 1\r\nDISCARD\r\nPUBLISH f 1 AT 99999999999\r\nPING");
	while (strcmp(wire_read(wire), "PONG") != 0)
		continue;
	cut_power(source);
	assert_answers(wire_open(start_stored(NULL)), "MGET a b c d e f",
	               "[NaN null null null null null]");
}

static void http_waits_for_the_store_too(void **state)
{
	struct process *source = start_with("a 1 b 2", WORDS("--http", "127.0.0.1:0"));

	web_publish(source, "a", "3");
	assert_int_equal(web_ask(source, "DELETE /items/b", "", "")->status, 204);
	assert_int_equal(web_ask(source, "POST /items", "", "c 1\nd 2\n")->status, 204);
	cut_power(source);
	assert_answers(wire_open(start_stored(NULL)), "MGET a b c d", "[NaN null NaN NaN]");
}

static void the_last_own_time_comes_back(void **state)
{
	struct process *source = start_stored(NULL);

	assert_answers(wire_open(source), "PUBLISH set 1 AT 1000000.5", ":0");
	assert_answers(open_holder(source), "PUBLISH fed 1 AT 2000000", ":0");
	stop_cleanly(source);
	source = start_stored(NULL);
	struct wire *wire = wire_open(source);
	g_autofree char *time = time_of(source, "set");

	assert_string_equal(time, "1000000500000000");
	assert_answers(wire, "PUBLISH set 2 AT 1000000", ":-1");
	assert_answers(wire, "PUBLISH fed 2 AT 1999999", ":-1");
	assert_answers(wire, "PUBLISH set 2 AT 3000000", ":0");
	cut_power(source);
	assert_answers(wire_open(start_stored(NULL)), "PUBLISH set 3 AT 2999999", ":-1");
}

static void expiry_counts_from_before_the_restart(void **state)
{
	struct wire *wire = wire_open(start_with(
		"short 1 long 2", WORDS("--expire-after", "short=1ms", "--expire-after", "1h")));

	assert_answers(wire, "MGET short long", "[NaN 2]");
}

static void a_defined_window_carries_on_after_a_clean_stop_but_not_a_crash(void **state)
{
	const char *const *window = WORDS("--define", "total=sum(A,last 3)");
	struct process *source = stored_source_start(window);

	wire_publish(wire_open(source), "A", "1 2 4");
	stop_cleanly(source);
	source = stored_source_start(window);
	struct wire *wire = wire_open(source);

	assert_answers(wire, "GET total", "7");
	wire_publish(wire, "A", "8");
	assert_answers(wire, "GET total", "14");
	cut_power(source);
	wire = wire_open(stored_source_start(window));
	wire_publish(wire, "A", "16 32");
	assert_answers(wire, "GET total", "NaN");
	wire_publish(wire, "A", "64");
	assert_answers(wire, "GET total", "112");
}

static void an_age_comes_back_with_the_value_and_goes_by_arrival(void **state)
{
	struct process *source = start_stored(NULL);
	struct wire *wire = wire_open(source);

	assert_answers(wire, "PUBLISH limit 5 AT 1000", ":0");
	wire_publish(open_holder(source), "price", "7");
	wire_await_value(wire_subscribe(source, "=age(limit)>=1"), "1");
	stop_cleanly(source);
	assert_answers(wire_open(start_stored(NULL)),
	               "MGET =age(limit)>=1 =age(limit)<1000 =age(price)", "[1 1 NaN]");
}

static void a_definition_takes_the_place_of_a_stored_item(void **state)
{
	struct process *source = start_with("a 1 b 2", WORDS("--define", "b=a*10"));

	assert_answers(wire_open(source), "GET b", "10");
	crash(source);
	assert_answers(wire_open(start_stored(NULL)), "MGET a b", "[1 null]");
}

static void a_repository_gets_the_values_back(void **state)
{
	struct process *source = start_stored("--stale-after", "200ms");
	g_autofree char *address = g_strdup(source->listen);
	struct process *repository = start_repository(source, NULL);
	struct wire *reader = wire_subscribe(repository, "limit");

	wire_publish(wire_open(source), "limit", "5");
	wire_await_value(reader, "5");
	g_free(nodes_stop(source));
	wire_await_value(reader, "NaN");
	start_stored("--listen", address);
	assert_receives(reader, "5");
}

/* The value comes back with the time that it had, and with a lower sequence number. */
static void the_client_library_takes_the_value_back(void **state)
{
	struct process *source = start_stored("--stale-after", "200ms");
	g_autofree char *address = g_strdup(source->listen);

	wire_publish(wire_open(source), "limit", "1 2 3 4 5");
	struct process *reader =
		process_start(WORDS("nearcast", "subscribe", "limit", "--server", address));

	assert_contains(process_read_line(reader), "5");
	stop_cleanly(source);
	assert_contains(process_read_line(reader), "NaN");
	start_stored("--listen", address);
	assert_contains(process_read_line(reader), "5");
	process_kill(reader);
}

/* Returns the next reply that is no push. */
static const char *read_past_pushes(struct wire *wire)
{
	const char *reply;

	do
		reply = wire_read(wire);
	while (reply[0] == '<');
	return reply;
}

/* Makes the wire a publisher's that restores its items, and returns the source's history. */
static uint64_t identify(struct wire *wire)
{
	wire_ask(wire, "HELLO 3");
	assert_answers(wire, "CLIENT HOLD ON", "OK");
	uint64_t history = wire_history(wire_ask(wire, "CLIENT PUBLISHER 42 0"));

	assert_reads(wire, ":0");
	return history;
}

static void a_feed_gets_back_only_what_nobody_has_changed_since(void **state)
{
	struct process *source = start_stored(NULL);
	struct wire *feed = wire_open(source), *setter = wire_open(source);
	uint64_t history = identify(feed);

	wire_send(feed, "MSET kept 1 replaced 1 deleted 1");
	assert_string_equal(read_past_pushes(feed), "OK");
	g_autofree char *time = time_of(source, "kept");

	wire_publish(setter, "replaced", "2");
	assert_answers(setter, "DEL deleted", ":1");
	cut_power(source);
	source = start_stored(NULL);
	feed = wire_open(source);
	assert_int_equal(identify(feed), history);
	for (const char *const *item = WORDS("kept", "replaced", "deleted"); *item; item++) {
		wire_send(feed, "RESTORE %s 1 %s %s %s 0 %" PRIu64, *item, time, time, time,
		          history);
		read_past_pushes(feed);
	}
	assert_answers(wire_open(source), "MGET kept replaced deleted", "[1 NaN null]");
}

static void a_piped_feed_outlasts_a_power_cut(void **state)
{
	struct process *source = start_stored(NULL);
	g_autofree char *address = g_strdup(source->listen);
	struct process *feed = process_start(WORDS("nearcast", "publish", "--server", address));
	struct wire *wire = wire_open(source);

	process_write(feed, "tank/a 100\ntank/b 200\ntank/c 400\n");
	wire_await_answer(wire, "GET =sum(\"tank/*\")", "700");
	assert_answers(wire, "DEL tank/c", ":1");
	cut_power(source);
	wire = wire_open(start_stored("--listen", address));
	wire_await_answer(wire, "GET =sum(\"tank/*\")", "300");
	process_kill(feed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(a_clean_stop_keeps_values_and_times_but_not_what_was_held),
		store_test(a_released_value_stands),
		store_test(a_power_cut_keeps_quiet_values_and_every_name),
		store_test(only_the_first_change_of_a_quiet_item_waits_for_the_disk),
		store_test(nobody_learns_of_a_change_that_a_power_cut_undoes),
		store_test(pipelined_changes_share_commits),
		store_test(a_refused_publish_leaves_no_name_behind),
		store_test(http_waits_for_the_store_too),
		store_test(the_last_own_time_comes_back),
		store_test(expiry_counts_from_before_the_restart),
		store_test(a_defined_window_carries_on_after_a_clean_stop_but_not_a_crash),
		store_test(an_age_comes_back_with_the_value_and_goes_by_arrival),
		store_test(a_definition_takes_the_place_of_a_stored_item),
		store_test(a_repository_gets_the_values_back),
		store_test(the_client_library_takes_the_value_back),
		store_test(a_feed_gets_back_only_what_nobody_has_changed_since),
		store_test(a_piped_feed_outlasts_a_power_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
