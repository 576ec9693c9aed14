/* Host names are resolved on a thread. */
#include "net/io/lookup.h"
#include "tests/support/testing.h"

#include <pthread.h>

static void note(void *outcome, const struct addrinfo *found, const char *cause)
{
	*(const char **)outcome = g_intern_string(found ? "found" : cause);
}

static const char *look_up(const char *address)
{
	struct event_base *events = event_base_new();
	const char *outcome = NULL;
	struct lookup *lookup = lookup_start(events, address, note, (void *)&outcome);

	event_base_dispatch(events);
	lookup_free(lookup);
	event_base_free(events);
	return outcome;
}

/* Returns the former size. */
static size_t set_stack_size(size_t size)
{
	pthread_attr_t attributes;
	size_t former;

	pthread_getattr_default_np(&attributes);
	pthread_attr_getstacksize(&attributes, &former);
	pthread_attr_setstacksize(&attributes, size);
	assert_int_equal(pthread_setattr_default_np(&attributes), 0);
	pthread_attr_destroy(&attributes);
	return former;
}

static void lookup_fails_while_no_thread_can_start_and_then_works(void **state)
{
	size_t usual = set_stack_size(SIZE_MAX / 4);

	assert_contains(look_up("localhost:1"), "thread");
	assert_string_equal(look_up("127.0.0.1:1"), "found");
	set_stack_size(usual);
	assert_string_equal(look_up("localhost:1"), "found");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lookup_fails_while_no_thread_can_start_and_then_works),
	};

	return cmocka_run_group_tests_name("lookup", tests, NULL, NULL);
}
