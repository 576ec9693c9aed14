#include "net/http/chunk.h"
#include "tests/support/testing.h"

static void a_chunk_of_any_size_states_that_size(void **state)
{
	static const size_t sizes[] = {1, 0xf, 0x10, 0xfffff, 0x100000, 2};
	struct chunk chunk = {0};

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		g_autofree char *contents = g_strnfill(sizes[i], 'x');
		g_autofree char *framed = g_strdup_printf("%zx\r\n%s\r\n", sizes[i], contents);

		chunk_close(&chunk, mempcpy(chunk_open(&chunk, sizes[i]), contents, sizes[i]));
		assert_true(span_equals(chunk.contents, span_of(contents)));
		assert_true(span_equals(chunk.framed, span_of(framed)));
	}
	chunk_clear(&chunk);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(a_chunk_of_any_size_states_that_size)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
