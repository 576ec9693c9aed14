#include "base/nanos.h"
#include "core/value/duration.h"
#include "core/value/tolerance.h"
#include "tests/support/testing.h"

#include <inttypes.h>

static struct value parsed(const char *text)
{
	struct value value;

	assert_true(value_parse(&value, text, strlen(text), NULL));
	return value;
}

static bool same(const char *first, const char *second)
{
	struct value a = parsed(first);
	struct value b = parsed(second);

	return value_same(&a, &b);
}

static bool within(const char *tolerance_text, const char *copy_text, const char *source_text)
{
	struct value copy = parsed(copy_text);
	struct value source = parsed(source_text);
	struct tolerance tolerance;

	assert_true(tolerance_parse(&tolerance, tolerance_text, strlen(tolerance_text), NULL));
	return tolerance_is_met(&tolerance, &copy, &source);
}

static void values_keep_their_digits(void **state)
{
	assert_string_equal(parsed("101.10").text, "101.10");
	assert_string_equal(parsed("-Infinity").text, "NaN");
	assert_true(parsed("1.5e-7").amount == FIXED_ONE / 100000000 * 15);
}

static void plain_values_are_written_again_digit_for_digit(void **state)
{
	const char *plain[] = {"0",
	                       "7",
	                       "-1.50",
	                       "0.000",
	                       "100",
	                       "-0.00000000000000001",
	                       "999999999999999999",
	                       "0.30000000000000004"};
	const char *others[] = {"+1",
	                        "01",
	                        ".5",
	                        "1.",
	                        "-0",
	                        "-0.0",
	                        "1e3",
	                        "NaN",
	                        "1000000000000000000",
	                        "0.000000000000000001"};

	for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
		struct value value = parsed(plain[i]), again;

		assert_true(value.is_plain);
		value_from_plain(&again, value.count, value.places);
		assert_string_equal(again.text, plain[i]);
		assert_int_equal(again.length, value.length);
		assert_true(value_same(&again, &value));
	}
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		assert_false(parsed(others[i]).is_plain);
}

static void counts_of_every_length_are_written_as_printf_would(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int i = 0; i < 50000; i++) {
		int64_t bits = (int64_t)g_rand_int(random) << 31 ^ g_rand_int(random);
		int64_t power = value_powers_of_ten[g_rand_int_range(random, 0, 18)];
		int64_t size = i % 4 ? bits % (10 * power) : power - i / 4 % 2;
		int places = g_rand_int_range(random, 0, PLAIN_MOST_PLACES + 1);
		bool is_negative = size > 0 && g_rand_boolean(random);
		g_autoptr(GString) text = g_string_new(NULL);
		struct value value;

		g_string_printf(text, "%s%0*" PRId64, is_negative ? "-" : "", places + 1, size);
		if (places > 0)
			g_string_insert_c(text, (gssize)text->len - places, '.');
		value_from_plain(&value, is_negative ? -size : size, places);
		assert_string_equal(value.text, text->str);
		assert_int_equal(value.length, text->len);
	}
}

static void what_is_not_a_decimal_is_refused(void **state)
{
	const char *bad[] = {"",     ".",  "-",   "1e",    "e5",    "1..2",
	                     "0x10", " 1", "1,5", "1e309", "1e-400"};
	struct value value;

	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(value_parse(&value, bad[i], strlen(bad[i]), NULL));
}

static void one_number_has_many_spellings(void **state)
{
	assert_true(same("1.50", "15e-1"));
	assert_true(same("-0", "0e999"));
	assert_true(same("1e300", "10.0e299"));
	assert_false(same("1e300", "2e300"));
	assert_false(same("1e-30", "-1e-30"));
	assert_false(same("9007199254740993", "9007199254740992"));
}

static void a_move_of_exactly_the_tolerance_is_outside_it(void **state)
{
	assert_false(within("0.3", "1.4", "1.7"));
	assert_true(within("0.3", "1.4", "1.699999999999999999"));
	assert_false(within("10%", "-100", "-110"));
	assert_true(within("10%", "-100", "-109.999999999999999999"));
	assert_false(within("10%", "0", "0.001"));
	assert_true(within("99999999999999999999", "99999999999999999999", "1"));
	assert_false(within("99999999999999999999", "99999999999999999999", "0"));
	assert_true(within("1e19%", "99999999999999999999", "1"));
}

static void beyond_the_exact_range_comparisons_err_toward_sending(void **state)
{
	assert_false(within("1e300", "1e30", "2e30"));
	assert_false(within("1e300", "1", "nan"));
	assert_true(within("0.1", "0.0012345678901234567891", "0.002"));
	assert_false(within("0", "1e-30", "2e-30"));
}

static void json_gets_numbers_that_it_can_read(void **state)
{
	const char *cases[][2] = {
		{"+007.50", "7.50"}, {"-.5", "-0.5"}, {"5.e3", "5e3"}, {"nan", "null"}};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct value value = parsed(cases[i][0]);
		char json[VALUE_MAX_JSON_LENGTH + 1];

		*value_write_json(&value, json) = '\0';
		assert_string_equal(json, cases[i][1]);
	}
}

static void subscription_splits_at_its_last_at_sign(void **state)
{
	struct tolerance tolerance;
	size_t length;

	assert_true(tolerance_split("me@home@2%", 10, &length, &tolerance, NULL));
	assert_true(length == 7 && tolerance.is_percent && tolerance.amount == 2 * FIXED_ONE);
	assert_true(tolerance_split("=A - B @ 1", 10, &length, &tolerance, NULL));
	assert_true(length == 7 && tolerance.amount == FIXED_ONE);
	assert_false(tolerance_split("A @ 1", 5, &length, &tolerance, NULL));
}

static void durations_need_a_unit(void **state)
{
	nanos duration;

	assert_true(duration_parse("12.5ms", 6, &duration, NULL));
	assert_int_equal(duration, 12500000);
	assert_false(duration_parse("12", 2, &duration, NULL));
	assert_false(duration_parse("-1s", 3, &duration, NULL));
	assert_false(duration_parse("1e99d", 5, &duration, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_keep_their_digits),
		cmocka_unit_test(plain_values_are_written_again_digit_for_digit),
		cmocka_unit_test(counts_of_every_length_are_written_as_printf_would),
		cmocka_unit_test(what_is_not_a_decimal_is_refused),
		cmocka_unit_test(one_number_has_many_spellings),
		cmocka_unit_test(a_move_of_exactly_the_tolerance_is_outside_it),
		cmocka_unit_test(beyond_the_exact_range_comparisons_err_toward_sending),
		cmocka_unit_test(json_gets_numbers_that_it_can_read),
		cmocka_unit_test(subscription_splits_at_its_last_at_sign),
		cmocka_unit_test(durations_need_a_unit),
	};

	return cmocka_run_group_tests_name("values", tests, NULL, NULL);
}
