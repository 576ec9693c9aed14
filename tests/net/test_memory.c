/*
 * What subscribers cost a node. It runs in this process, so that the allocator can tell how many
 * bytes it holds. Resident memory would also depend on the size of pages, and on what was freed.
 */
#include "net/fetch.h"
#include "net/io/limits.h"
#include "net/io/loop.h"
#include "net/io/memory_gauge.h"
#include "tests/net/local_node.h"
#include "tests/support/loopback.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <unistd.h>

enum { MOST_SUBSCRIBERS = 1000, VALUES_PER_TURN = 1000 };

static struct local_node source = {.name = "source", .advertised = ""};
/* Bare sockets, as they allocate nothing. */
static int subscribers[MOST_SUBSCRIBERS];
static int subscriber_count;

#ifdef __SANITIZE_ADDRESS__
/* NOLINTNEXTLINE(bugprone-reserved-identifier): GCC ships no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);
#endif

static size_t allocated_bytes(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __sanitizer_get_current_allocated_bytes();
#else
	static struct memory_gauge gauge;

	if (!gauge.allocated)
		memory_gauge_start(&gauge, 0);
	return *gauge.allocated - *gauge.freed;
#endif
}

static int start_source(void **state)
{
	local_node_start(&source);
	return 0;
}

static int stop_source(void **state)
{
	local_node_stop(&source);
	while (subscriber_count > 0)
		close(subscribers[--subscriber_count]);
	return 0;
}

static struct load load(void)
{
	return node_stats(source.server->node).load;
}

/* None of them ever reads. */
static void add_subscribers(int count, const char *channels)
{
	nanos deadline = server_clock() + 20 * SECOND;

	for (int i = 0; i < count; i++) {
		uint64_t before = load().subscriptions;
		int subscriber = loopback_connect(source.addresses[PORT_RESP]);

		subscribers[subscriber_count++] = subscriber;
		assert_true(dprintf(subscriber, "SUBSCRIBE %s\r\n", channels) > 0);
		while (load().subscriptions == before) {
			assert_true(server_clock() < deadline);
			local_node_turn(&source);
		}
	}
}

static void publish_up_to(long last)
{
	for (long number = 1; number <= last; number++) {
		char value[VALUE_MAX_LENGTH];

		snprintf(value, sizeof(value), "%ld", number);
		assert_int_equal(local_publish(source.server, span_of("X"), span_of(value)),
		                 subscriber_count);
		if (number % VALUES_PER_TURN == 0)
			local_node_turn(&source);
	}
}

static void stalled_subscribers_cost_little_however_much_they_miss(void **state)
{
	enum { STALLED = 200 };

	add_subscribers(STALLED, "X");
	size_t before = allocated_bytes();

	publish_up_to(300000);
	assert_int_equal(load().backlog, STALLED);
	assert_in_range(allocated_bytes(), before, before + 32 * MIB);
}

static void a_thousand_stalled_subscribers_take_under_40_megabytes(void **state)
{
	add_subscribers(1000, "X");
	publish_up_to(20000);
	assert_int_equal(load().backlog, 1000);
	assert_in_range(allocated_bytes(), 1, 40 * MIB);
}

static void an_idle_subscriber_costs_two_kilobytes(void **state)
{
	enum { IDLE = 900 };

	add_subscribers(1, "0 1 2 3 4 5 6 7 8 9");
	size_t before = allocated_bytes();

	add_subscribers(IDLE, "0 1 2 3 4 5 6 7 8 9");
	assert_in_range(allocated_bytes(), before + IDLE, before + IDLE * 2 * KIB);
}

static void reading_items_leaves_nothing_behind(void **state)
{
	local_publish(source.server, span_of("0"), span_of("1"));
	size_t before = allocated_bytes();

	for (int i = 0; i < 1000; i++) {
		char name[16];

		snprintf(name, sizeof(name), "%d", i);
		fetch_ahead(source.server, NULL, span_of(name));
	}
	assert_int_equal(allocated_bytes(), before);
}

#define source_test(test) cmocka_unit_test_setup_teardown(test, start_source, stop_source)

int main(void)
{
	const struct CMUnitTest tests[] = {
		source_test(stalled_subscribers_cost_little_however_much_they_miss),
		source_test(a_thousand_stalled_subscribers_take_under_40_megabytes),
		source_test(reading_items_leaves_nothing_behind),
		source_test(an_idle_subscriber_costs_two_kilobytes),
	};

	descriptors_raise_limit();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
