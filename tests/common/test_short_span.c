/* Copying and comparing short spans, at every length. */
#include "base/short_span.h"
#include "tests/support/testing.h"

static const char letters[] = "abcdefghijklmnopqrstuvwxyz";

static void copy_of_any_length_has_its_bytes_and_no_more(void **state)
{
	for (size_t length = 0; length < sizeof(letters); length++) {
		char copy[sizeof(letters)] = "";

		assert_ptr_equal(short_span_put(copy, (struct span){letters, length}),
		                 copy + length);
		assert_int_equal(strlen(copy), length);
		assert_true(g_str_has_prefix(letters, copy));
	}
}

static void difference_in_any_byte_is_seen(void **state)
{
	for (size_t length = 1; length < sizeof(letters); length++) {
		g_autofree char *bytes = g_memdup2(letters, length);
		g_autofree char *same = g_memdup2(letters, length);
		struct span copy = {bytes, length}, original = {same, length};

		assert_true(short_span_equals(copy, original));
		assert_false(short_span_equals(copy, (struct span){same, length - 1}));
		for (size_t i = 0; i < length; i++) {
			bytes[i] = '?';
			assert_false(short_span_equals(copy, original));
			bytes[i] = letters[i];
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copy_of_any_length_has_its_bytes_and_no_more),
		cmocka_unit_test(difference_in_any_byte_is_seen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
