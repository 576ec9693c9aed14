/* The linker sends the library's allocations here, where any one of them can be made to fail. */
#include "client/nearcast.h"
#include "tests/client/fixture.h"

static int until_failure = -1;

static bool fails(void)
{
	return until_failure >= 0 && until_failure-- == 0;
}

#define WRAP(type, name, parameters, ...)                         \
	type real_##name parameters __asm__("__real_" #name);     \
	type wrap_##name parameters __asm__("__wrap_" #name);     \
	type wrap_##name parameters                               \
	{                                                         \
		return fails() ? NULL : real_##name(__VA_ARGS__); \
	}

WRAP(void *, malloc, (size_t size), size)
WRAP(void *, calloc, (size_t count, size_t size), count, size)
WRAP(void *, realloc, (void *memory, size_t size), memory, size)

static void count_number(void *count, const struct nearcast_update *update)
{
	*(int *)count += strcmp(update->value, "NaN") != 0;
}

/* Returns the first result that is not NEARCAST_OK. */
static enum nearcast_result use(struct nearcast *client)
{
	struct nearcast_update update;
	enum nearcast_result result;
	int numbers = 0;

	result = nearcast_subscribe(client, "X@1", count_number, &numbers);
	result = result ? result : nearcast_connect(client);
	result = result ? result : nearcast_subscribe_pattern(client, "*", count_number, &numbers);
	fixture_until(result || numbers == 2) result = nearcast_wait(client, 100);
	result = result ? result : nearcast_unsubscribe(client, "X@1");
	result = result ? result : nearcast_publish(client, "X", "1");
	result = result ? result : nearcast_flush(client);
	return result ? result : nearcast_get(client, "X", &update);
}

static void every_allocation_may_fail(void **state)
{
	struct process *source = fixture_source(NULL);
	struct nearcast_options options = {.servers = source->listen, .timeout_ms = 60000};
	int failures = 0;

	fixture_publish(source, "X 1\n");
	for (bool has_failed = true; has_failed; failures += has_failed) {
		until_failure = failures;
		struct nearcast *client = nearcast_new(&options);
		enum nearcast_result result = client ? use(client) : NEARCAST_NO_MEMORY;

		has_failed = until_failure < 0;
		until_failure = -1;
		assert_int_equal(result, has_failed ? NEARCAST_NO_MEMORY : NEARCAST_OK);
		nearcast_free(client);
	}
	assert_true(failures > 20);
	process_stop(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_allocation_may_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
