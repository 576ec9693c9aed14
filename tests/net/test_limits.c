/* Each node here runs under a cap on memory and CPU time, and dies if it passes one. */
#include "core/protocol/limits.h"
#include "net/io/limits.h"
#include "net/io/loop.h"
#include "tests/net/nodes.h"
#include "tests/support/certificate.h"

#include <sys/resource.h>
#include <time.h>

static struct process *start_capped_source(long mib)
{
	struct process *source = start_source(NULL);

	node_cap(source, mib, 20);
	return source;
}

static void write_words(struct wire *wire, size_t announced, size_t count, size_t size)
{
	g_autofree char *word = g_strnfill(size, 'x');

	wire_send(wire, "*%zu", announced);
	for (size_t i = 0; i < count; i++)
		wire_send(wire, "$%zu\r\n%s", size, word);
}

/* One command with this many numbered channels. */
static void write_subscriptions(struct wire *wire, const char *command, int count)
{
	g_autoptr(GString) text = g_string_new("");

	g_string_printf(text, "*%d\r\n$%zu\r\n%s\r\n", count + 1, strlen(command), command);
	for (int i = 0; i < count; i++)
		g_string_append_printf(text, "$7\r\n%07d\r\n", i);
	assert_true(wire_write(wire, text->str, text->len));
}

static void assert_turned_away(struct wire *wire, const char *cause)
{
	assert_contains(wire_read(wire), cause);
	assert_reads(wire, "closed");
}

static void oversized_frames_are_refused_unread(void **state)
{
	struct process *source = start_capped_source(100);
	struct wire *many = wire_open(source), *wide = wire_open(source);
	struct wire *endless = wire_open(source), *large = wire_open(source);
	g_autofree char *line = g_strnfill(MAX_WORD_SIZE, 'x');

	wire_send(many, "*2000000000");
	assert_turned_away(many, "at most 1000000 arguments");
	wire_send(wide, "*1\r\n$2000000000");
	assert_turned_away(wide, "at most 65536 bytes");
	wire_write(endless, line, MAX_WORD_SIZE);
	assert_turned_away(endless, "a line has at most");
	write_words(large, 1000, MAX_COMMAND_SIZE / MAX_WORD_SIZE, MAX_WORD_SIZE);
	assert_turned_away(large, "at most 33554432 bytes");
}

static void oversized_names_leave_the_connection_open(void **state)
{
	struct wire *client = wire_open(start_capped_source(30));
	g_autofree char *name = g_strnfill(20000, '1');

	assert_string_equal(wire_ask(client, "PUBLISH %.255s 1", name), ":0");
	assert_contains(wire_ask(client, "PUBLISH %.256s 1", name), "255");
	assert_contains(wire_ask(client, "PUBLISH X %.65s", name), "64");
	assert_contains(wire_ask(client, "SUBSCRIBE =%s", name), "16384");
	assert_contains(wire_ask(client, "SUBSCRIBE X@0.%s", name), "-ERR");
	assert_contains(wire_ask(client, "PSUBSCRIBE *%s", name), "-ERR");
	assert_contains(wire_ask(client, "CLIENT SETNAME %s", name), "255");
}

static void one_connection_takes_100000_subscriptions(void **state)
{
	struct process *source = start_capped_source(200);
	struct wire *client = wire_open(source);

	write_subscriptions(client, "SUBSCRIBE", 100000);
	while (!strstr(wire_read(client), " :100000]"))
		continue;
	assert_answers(wire_open(source), "PUBLISH 0099999 1", ":1");
	assert_reads(client, "[message 0099999 1]");
	write_subscriptions(client, "SUBSCRIBE", MAX_CHANNELS_PER_SUBSCRIBER - 100000 + 1);
	assert_contains(wire_read(client), "at most 1000000 subscriptions");
}

enum { MANY_SLICES = 20000 };

static void long_subscribe_is_acknowledged_before_any_value_or_later_reply(void **state)
{
	struct process *source = start_capped_source(200);
	struct wire *client = wire_open(source), *publisher = wire_open(source);

	wire_publish(publisher, "0000000", "1");
	write_subscriptions(client, "SUBSCRIBE", MANY_SLICES);
	wire_send(client, "UNSUBSCRIBE\r\nPING");
	for (int i = 0; i < MANY_SLICES; i++)
		assert_contains(wire_read(client), "[subscribe ");
	assert_reads(client, "[message 0000000 1]");
	for (int i = 0; i < MANY_SLICES; i++)
		assert_contains(wire_read(client), "[unsubscribe ");
	assert_reads(client, "PONG");
}

static void long_subscribe_that_fails_or_is_abandoned_leaves_nothing(void **state)
{
	struct process *source = start_capped_source(200);
	struct wire *refused = wire_open(source), *gone = wire_open(source);
	struct wire *reset = wire_open(source);

	wire_send(refused, "*%d\r\n$9\r\nSUBSCRIBE", MANY_SLICES + 2);
	for (int i = 0; i < MANY_SLICES; i++)
		wire_send(refused, "$7\r\n%07d", i);
	assert_contains(wire_ask(refused, "$3\r\nX@y"), "-ERR");
	write_subscriptions(gone, "SUBSCRIBE", MANY_SLICES);
	assert_contains(wire_read(gone), "[subscribe ");
	wire_close(gone);
	write_subscriptions(reset, "SUBSCRIBE", MANY_SLICES);
	wire_send(reset, "RESET");
	for (int i = 0; i < MANY_SLICES; i++)
		wire_read(reset);
	assert_reads(reset, "RESET");
	wire_await_answer(refused, "STATUS", "\"subscriptions\":0,");
}

static void subscriber_of_repeats_loses_none_during_a_long_subscribe(void **state)
{
	enum { SAMPLES = 200 };
	struct process *source = start_capped_source(200);
	struct wire *client = wire_subscribe(source, "X@all"), *publisher = wire_open(source);
	int samples = 0;

	write_subscriptions(client, "SUBSCRIBE", 5 * MANY_SLICES);
	assert_contains(wire_read(client), "[subscribe ");
	for (int i = 0; i < SAMPLES; i++)
		wire_publish(publisher, "X", "1");
	while (samples < SAMPLES)
		samples += g_str_has_prefix(wire_read(client), "[message X@all");
}

static unsigned count_in(const char *text, const char *part)
{
	unsigned count = 0;

	while ((text = strstr(text + 1, part)))
		count++;
	return count;
}

static void peers_are_a_sample_of_the_overlay(void **state)
{
	struct process *source = start_source(NULL), *first = start_repository(source, NULL);
	const char *peers = wire_ask(wire_open(first), "PEERS");

	assert_contains(peers, source->listen);
	assert_contains(peers, "\"ready\":true");
	assert_contains(wire_ask(wire_open(source), "PEERS"), first->listen);
	for (int i = 0; i < 17; i++)
		start_repository(source, NULL);
	assert_int_equal(count_in(wire_ask(wire_open(source), "PEERS"), "\"listen\""), 16);
}

static void patterns_are_few_and_never_slow(void **state)
{
	struct process *source = start_capped_source(200);
	struct wire *client = wire_open(source);
	g_autofree char *name = g_strnfill(255, 'a');
	g_autoptr(GString) pattern = g_string_new("");

	write_subscriptions(client, "PSUBSCRIBE", MAX_PATTERNS + 1);
	assert_contains(wire_read(client), "10000 patterns");
	for (int i = 0; i < 100; i++)
		g_string_append(pattern, "*a");
	assert_contains(wire_ask(client, "PSUBSCRIBE %sb", pattern->str), "[psubscribe");
	assert_string_equal(wire_ask(wire_open(source), "PUBLISH %s 1", name), ":0");
}

static void unread_replies_have_a_limit(void **state)
{
	struct process *source = start_capped_source(200);
	struct wire *client = wire_open(source);
	g_autofree char *text = g_strnfill(60000, 'x');
	struct wire *observer = wire_open(source);

	/* The client's subscription ends when the node gives up on it. */
	assert_contains(wire_ask(client, "HELLO 3"), "proto :3");
	assert_answers(client, "SUBSCRIBE X", "<subscribe X :1>");
	while (strstr(wire_ask(observer, "STATUS"), "\"subscriptions\":1,"))
		wire_send(client, "ECHO %s", text);
	const char *reply;

	while ((reply = wire_read(client))[0] == 'x')
		continue;
	assert_contains(reply, "64 MiB of replies are unread");
	assert_reads(client, "closed");
}

static void unfinished_commands_together_have_a_limit(void **state)
{
	enum { WORDS_EACH = 16 * MIB / MAX_WORD_SIZE, HOARDERS = MAX_BUFFERED / (16 * MIB) + 1 };
	struct process *source = start_capped_source(400);
	struct wire *hoarders[HOARDERS];
	int refused = 0;

	for (int i = 0; i < HOARDERS; i++) {
		hoarders[i] = wire_open(source);
		write_words(hoarders[i], WORDS_EACH + 1, WORDS_EACH, MAX_WORD_SIZE);
	}
	assert_answers(wire_open(source), "PUBLISH X 1", ":0");
	for (int i = HOARDERS - 1; i >= 0; i--)
		refused += strstr(wire_ask(hoarders[i], "$0\r\n"), "buffers are full") != NULL;
	assert_in_range(refused, 1, HOARDERS - 1);
}

static void a_stranger_gets_no_buffer(void **state)
{
	struct wire *stranger = wire_open(start_source("--join-token-file", secret_file_new("j")));

	write_words(stranger, 2, 1, MAX_STRANGER_BUFFER);
	assert_turned_away(stranger, "before a token");
}

static void a_stranger_cannot_pile_up_replies(void **state)
{
	struct wire *stranger = wire_open(start_source("--join-token-file", secret_file_new("j")));
	g_autoptr(GString) commands = g_string_new("");
	const char *reply;

	for (int i = 0; i < 1000; i++)
		g_string_append(commands, "PING\n");
	wire_send(stranger, "%s", commands->str);
	while (g_str_has_prefix(reply = wire_read(stranger), "-NOAUTH"))
		continue;
	assert_contains(reply, "before a token");
}

static void a_source_takes_a_million_items(void **state)
{
	enum { ITEMS = 1000000, BATCH = 10000 };
	struct wire *publisher = wire_open(start_capped_source(600));
	g_autoptr(GString) commands = g_string_new("");

	for (int item = 1; item <= ITEMS; item++) {
		char command[64];

		g_string_append_len(commands, command, sprintf(command, "PUBLISH %d 1\n", item));
		if (item % BATCH > 0)
			continue;
		assert_true(wire_write(publisher, commands->str, commands->len));
		g_string_truncate(commands, 0);
		for (int i = 0; i < BATCH; i++)
			assert_reads(publisher, ":0");
	}
	assert_answers(publisher, "GET 1000000", "1");
}

static void a_node_takes_10000_connections(void **state)
{
	enum { CLIENTS = 10000 };
	struct rlimit descriptors;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
	if (descriptors.rlim_cur < CLIENTS + 100)
		skip();
	struct process *source = start_capped_source(60);

	for (int i = 0; i < CLIENTS; i++)
		wire_subscribe(source, "X");
	assert_answers(wire_open(source), "PUBLISH X 1", ":10000");
}

static void connections_past_the_limit_are_told_so(void **state)
{
	enum { ROOM = 32 };
	struct process *source =
		nodes_start(WORDS("prlimit", "--nofile=64", g_getenv("TEST_PROGRAM"), "source",
	                          "--listen", "127.0.0.1:0"));
	struct wire *last = NULL;

	for (int i = 0; i < ROOM; i++)
		assert_answers(last = wire_open(source), "PING", "PONG");
	assert_turned_away(wire_open(source), "max number of clients");
	assert_answers(last, "PING", "PONG");
	process_await_error(source, "ulimit -n");
}

static void a_full_node_keeps_descriptors_for_its_links(void **state)
{
	struct process *source = start_source(NULL);
	struct process *repository =
		nodes_start(WORDS("prlimit", "--nofile=64", g_getenv("TEST_PROGRAM"), "repository",
	                          "--join", source->listen));
	struct wire *client = wire_open(repository);
	g_autofree char *last_descriptor = g_strdup_printf("/proc/%d/fd/63", repository->pid);

	for (int i = 0; i < 100; i++)
		wire_open(repository);
	process_await_error(repository, "ulimit -n");
	assert_answers(client, "PING", "PONG");
	assert_false(g_file_test(last_descriptor, G_FILE_TEST_IS_SYMLINK));
}

static long cpu_milliseconds(const struct process *node)
{
	struct timespec time;
	clockid_t clock;

	assert_int_equal(clock_getcpuclockid(node->pid, &clock), 0);
	assert_int_equal(clock_gettime(clock, &time), 0);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void without_descriptors_a_node_rests_and_then_resumes(void **state)
{
	enum { DESCRIPTORS = 32 };
	struct process *source = start_source(NULL);
	struct wire *crowd[DESCRIPTORS];

	assert_int_equal(prlimit(source->pid, RLIMIT_NOFILE,
	                         &(struct rlimit){DESCRIPTORS, DESCRIPTORS}, NULL),
	                 0);
	for (int i = 0; i < DESCRIPTORS; i++)
		crowd[i] = wire_open(source);
	struct wire *waiting = wire_open(source);

	process_await_error(source, "Too many open files");
	long before = cpu_milliseconds(source);

	g_usleep(G_USEC_PER_SEC / 4);
	assert_in_range(cpu_milliseconds(source) - before, 0, 50);
	assert_answers(crowd[0], "PING", "PONG");
	for (int i = 0; i < DESCRIPTORS; i++)
		wire_close(crowd[i]);
	assert_answers(waiting, "PING", "PONG");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		node_test(oversized_frames_are_refused_unread),
		node_test(oversized_names_leave_the_connection_open),
		node_test(one_connection_takes_100000_subscriptions),
		node_test(long_subscribe_is_acknowledged_before_any_value_or_later_reply),
		node_test(long_subscribe_that_fails_or_is_abandoned_leaves_nothing),
		node_test(subscriber_of_repeats_loses_none_during_a_long_subscribe),
		node_test(peers_are_a_sample_of_the_overlay),
		node_test(patterns_are_few_and_never_slow),
		node_test(unread_replies_have_a_limit),
		node_test(unfinished_commands_together_have_a_limit),
		node_test(a_stranger_gets_no_buffer),
		node_test(a_stranger_cannot_pile_up_replies),
		node_test(a_source_takes_a_million_items),
		node_test(a_node_takes_10000_connections),
		node_test(connections_past_the_limit_are_told_so),
		node_test(a_full_node_keeps_descriptors_for_its_links),
		node_test(without_descriptors_a_node_rests_and_then_resumes),
	};

	descriptors_raise_limit();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
