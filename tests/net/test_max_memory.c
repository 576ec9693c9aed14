/* A node that reaches --max-memory, and how it finds its limit. */
#include "core/state/node_state.h"
#include "core/value/size.h"
#include "net/io/limits.h"
#include "net/io/memory_gauge.h"
#include "tests/http/web.h"
#include "tests/net/local_node.h"
#include "tests/net/nodes.h"
#include "tests/support/loopback.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BATCH = 1000 };

static void sizes_are_read_as_people_write_them(void **state)
{
	static const struct {
		const char *text;
		size_t size;
	} sizes[] = {{"512MiB", 512 << 20},
	             {"512m", 512 << 20},
	             {"1Gi", 1 << 30},
	             {"1.5 GB", 1500000000},
	             {"100", 100}};
	static const char *const mistakes[] = {"",      "MiB", "-1G", "1.2.3M",
	                                       "1Gbit", "1e3", "50%", "99999999999T"};
	size_t size;

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		assert_true(size_parse(sizes[i].text, &size, NULL));
		assert_int_equal(size, sizes[i].size);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
		assert_false(size_parse(mistakes[i], &size, NULL));
	assert_fails(2, "at least 32MiB", SOURCE("--max-memory", "512"));
}

static void put_file(const char *root, const char *path, const char *text)
{
	g_autofree char *file = g_build_filename(root, path, NULL);
	g_autofree char *folder = g_path_get_dirname(file);

	g_mkdir_with_parents(folder, 0700);
	assert_true(g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void remove_folder(const char *folder)
{
	g_auto(outcome) removed = process_run(WORDS("rm", "-r", folder), NULL);

	assert_int_equal(removed.status, 0);
}

static void the_least_limit_of_a_cgroup_and_its_ancestors_counts(void **state)
{
	g_autofree char *root = g_dir_make_tmp(NULL, NULL);

	put_file(root, "memory/memory.limit_in_bytes", "9223372036854771712\n");
	put_file(root, "memory/a/memory.limit_in_bytes", "1000\n");
	put_file(root, "memory/a/b/memory.limit_in_bytes", "2000\n");
	put_file(root, "memory.max", "5000\n");
	put_file(root, "a/memory.max", "max\n");
	put_file(root, "a/b/memory.max", "4000\n");
	put_file(root, "a/c/memory.high", "3000\n");
	assert_int_equal(cgroup_memory_limit("5:cpu:/a\n4:memory:/a/b\n", root), 1000);
	assert_int_equal(cgroup_memory_limit("0::/a/b\n", root), 4000);
	assert_int_equal(cgroup_memory_limit("0::/a/c\n", root), 3000);
	assert_int_equal(cgroup_memory_limit("0::/not/mounted/here\n", root), 5000);
	assert_true(cgroup_memory_limit("5:cpu:/a\n", root) == SIZE_MAX);
	remove_folder(root);
}

/* The sanitizer's allocator takes the place of the one that counts. */
static void skip_if_sanitized(void)
{
#ifdef __SANITIZE_ADDRESS__
	skip();
#endif
}

/* Long names, so that few fill a node. Each is followed by `suffix`. */
static const char *ask_of_batch(struct wire *wire, const char *command, int batch,
                                const char *suffix)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "*%d\r\n$%zu\r\n%s\r\n", 1 + BATCH * (*suffix ? 2 : 1),
	                strlen(command), command);
	for (int i = 0; i < BATCH; i++)
		g_string_append_printf(text, "$200\r\n%0200d\r\n%s", batch * BATCH + i, suffix);
	wire_write(wire, text->str, text->len);
	return wire_read(wire);
}

static const char *publish_batch(struct wire *wire, int batch)
{
	return ask_of_batch(wire, "MSET", batch, "$1\r\n1\r\n");
}

/* Returns how many batches it took. */
static int fill(struct wire *wire)
{
	const char *reply;
	int batches = 0;

	while (!strcmp(reply = publish_batch(wire, batches), "OK"))
		assert_in_range(++batches, 1, 500);
	assert_contains(reply, "short of memory");
	return batches;
}

static double metric(const struct process *node, const char *name)
{
	return g_ascii_strtod(strstr(web_get(node, "/metrics")->body, name) + strlen(name), NULL);
}

static void a_full_source_refuses_over_each_interface_and_recovers(void **state)
{
	skip_if_sanitized();
	struct process *source = start_source("--max-memory", "40MiB", "--http", "127.0.0.1:0");
	struct wire *wire = wire_open(source);

	wire_publish(wire, "X", "1");
	struct wire *total = wire_subscribe(source, "=count(\"0*\")");
	int batches = fill(wire);
	g_autofree char *count = g_strdup_printf("%d", batches * BATCH);

	/* The refused batch has left a little room, which single items take. */
	for (int i = 0; *wire_ask(wire, "PUBLISH Y%0200d 1", i) == ':'; i++)
		assert_in_range(i, 0, 20 * BATCH);
	wire_await_value(total, count);
	process_await_error(source, "new items and subscriptions are refused");
	assert_true(metric(source, "\nnearcast_memory_limit_bytes ") == 40 * MIB);
	assert_in_range(metric(source, "\nnearcast_memory_used_bytes "), 31 * MIB, 34 * MIB);
	assert_refused(web_ask(source, "PUT /items/Z", "", "1"), 507, "short of memory");
	assert_refused(web_get(source, "/stream?item=X"), 503, "short of memory");
	assert_answers(wire, "PUBLISH X 2", ":0");
	assert_answers(wire, "GET X", "2");
	for (int batch = 0; batch < batches; batch++)
		assert_string_equal(ask_of_batch(wire, "DEL", batch, ""), ":1000");
	wire_await_answer(wire, "PUBLISH Z 1", ":0");
	wire_await_value(total, "0");
	process_await_error(source, "are taken again");
}

static void a_client_of_a_pattern_that_does_not_fit_hears_why(void **state)
{
	skip_if_sanitized();
	struct process *source = start_source("--max-memory", "40MiB");
	struct wire *wire = wire_open(source);
	struct wire *reader = wire_open(source);
	const char *reply;

	for (int batch = 0; batch < 30; batch++)
		assert_string_equal(publish_batch(wire, batch), "OK");
	for (reply = wire_ask(reader, "PSUBSCRIBE *"); *reply == '['; reply = wire_read(reader))
		continue;
	assert_contains(reply, "-ERR cannot follow all of \"*\": this node is short of memory");
	assert_reads(reader, "closed");
}

static struct memory_use all_used(void *context)
{
	return (struct memory_use){MIB, MIB, MIB};
}

/* The node is in this process and only told that it is full, so this runs under the sanitizer. */
static void assert_evicts(enum port port, const char *request)
{
	struct local_node source = {.name = "source", .advertised = ""};
	g_autoptr(GString) heard = g_string_new(NULL);
	char bytes[4096];

	local_node_start(&source);
	for (int i = 0; i < 20 * BATCH; i++) {
		g_snprintf(bytes, sizeof(bytes), "%d", i);
		local_publish(source.server, span_of(bytes), span_of("1"));
	}
	int reader = loopback_connect(source.addresses[port]);
	nanos deadline = server_clock() + 20 * SECOND;

	assert_true(dprintf(reader, "%s", request) > 0);
	for (ssize_t count; (count = recv(reader, bytes, sizeof(bytes), MSG_DONTWAIT)) != 0;) {
		assert_true(server_clock() < deadline);
		g_string_append_len(heard, bytes, MAX(count, 0));
		local_node_turn(&source);
		if (node_stats(source.server->node).load.subscriptions > 0)
			source.server->node->host.measure_memory = all_used;
	}
	assert_contains(heard->str, "cannot follow all of \"*\"");
	close(reader);
	local_node_stop(&source);
}

static void each_protocol_ends_a_pattern_with_the_cause(void **state)
{
	assert_evicts(PORT_RESP, "PSUBSCRIBE *\r\n");
	assert_evicts(PORT_HTTP, "GET /stream?item=* HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n");
}

static void unfinished_commands_cannot_take_the_last_of_the_memory(void **state)
{
	skip_if_sanitized();
	struct process *source = start_source("--max-memory", "40MiB", "--http", "127.0.0.1:0");
	struct wire *bystander = wire_subscribe(source, "X");
	struct wire *publisher = wire_open(source);
	g_autofree char *word = g_strnfill(60000, 'x');
	struct wire *hoarders[60];
	int refused = 0;

	wire_publish(publisher, "X", "1");
	fill(publisher);
	for (size_t i = 0; i < G_N_ELEMENTS(hoarders); i++) {
		hoarders[i] = wire_open(source);
		wire_send(hoarders[i], "*7");
		for (int words = 0; words < 6; words++)
			wire_send(hoarders[i], "$60000\r\n%s", word);
	}
	assert_in_range(metric(source, "\nnearcast_memory_used_bytes "), 30 * MIB, 40 * MIB);
	wire_publish(publisher, "X", "2");
	wire_await_value(bystander, "2");
	for (size_t i = 0; i < G_N_ELEMENTS(hoarders); i++)
		refused += strstr(wire_ask(hoarders[i], "$0\r\n"), "buffers are full") != NULL;
	assert_in_range(refused, 1, G_N_ELEMENTS(hoarders) - 1);
}

static void the_limit_on_addresses_is_kept_to(void **state)
{
	skip_if_sanitized();
	struct process *source = nodes_start(
		WORDS("sh", "-c",
	              "ulimit -v 160000; exec \"$TEST_PROGRAM\" source --listen 127.0.0.1:0"));

	assert_in_range(fill(wire_open(source)), 10, 500);
}

static void a_store_that_does_not_fit_is_left_as_it_is(void **state)
{
	skip_if_sanitized();
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	struct process *source = start_source("--data", folder, "--max-memory", "48MiB");

	fill(wire_open(source));
	g_free(nodes_stop(source));
	assert_fails(1, "do not fit in memory", SOURCE("--data", folder, "--max-memory", "32MiB"));
	source = start_source("--data", folder, "--max-memory", "48MiB");
	struct wire *wire = wire_open(source);

	assert_string_equal(ask_of_batch(wire, "DEL", 0, ""), ":1000");
	g_free(nodes_stop(source));
	remove_folder(folder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read_as_people_write_them),
		cmocka_unit_test(the_least_limit_of_a_cgroup_and_its_ancestors_counts),
		node_test(a_full_source_refuses_over_each_interface_and_recovers),
		node_test(a_client_of_a_pattern_that_does_not_fit_hears_why),
		cmocka_unit_test(each_protocol_ends_a_pattern_with_the_cause),
		node_test(unfinished_commands_cannot_take_the_last_of_the_memory),
		node_test(the_limit_on_addresses_is_kept_to),
		node_test(a_store_that_does_not_fit_is_left_as_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
