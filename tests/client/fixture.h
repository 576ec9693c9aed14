/* Starts nodes, opens ports and waits, for tests of clients. */
#pragma once

#include "tests/support/certificate.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

#define fixture_source(...) \
	process_start_node(WORDS("nearcast", "source", "--listen", "127.0.0.1:0", ##__VA_ARGS__))
#define fixture_repository(source, ...) \
	process_start_node(             \
		WORDS("nearcast", "repository", "--join", (source)->listen, ##__VA_ARGS__))
/* The words of a command that is a node's client. */
#define AT(node, ...) WORDS("nearcast", __VA_ARGS__, "--server", (node)->listen)

#define assert_next_line(process, line) assert_string_equal(process_read_line(process), line)

/* Kills a source, and starts another at its address. */
struct process *fixture_restart_source(struct process *source);

/* Publishes lines of ITEM VALUE, with `nearcast publish`. */
void fixture_publish(const struct process *source, const char *lines);

/* Waits until the node has the value. */
void fixture_await_value(const struct process *node, const char *item, const char *value);

/* Listens on a free loopback port, whose address it writes. */
int fixture_listen(char address[32]);

/* Fails once a wait that began at `start` has gone on for too long. */
void fixture_check_patience(gint64 start);

/* Repeats the statement that follows until the condition holds, and fails after a minute. */
#define fixture_until(condition) \
	for (gint64 start_ = g_get_monotonic_time(); !(condition); fixture_check_patience(start_))
