#include "formats/csv/table.h"
#include "formats/json/outline.h"
#include "formats/number.h"
#include "formats/time/timestamp.h"
#include "tests/support/testing.h"

#define HALF_PAST_NINE (1615714200 * SECOND) /* on 2021-03-14 */

static const char *number(const char *text)
{
	static struct value value;

	return number_read(&value, span_of(text), DECIMAL_UNKNOWN, NULL) ? value.text : "refused";
}

static void numbers_lose_their_ornaments_and_keep_their_digits(void **state)
{
	static const char *const cases[][2] = {
		{"101.10", "101.10"},
		{" $1,234.50 ", "1234.50"},
		{"1.234,50 €", "1234.50"},
		{"1 234,5", "1234.5"},
		{"1\u202f234", "1234"},
		{"1'234.5", "1234.5"},
		{"12,34,567", "1234567"},
		{"1.234.567", "1234567"},
		{"0,125", "0.125"},
		{"($12.00)", "-12.00"},
		{"-$3", "-3"},
		{"−3", "-3"},
		{"3-", "-3"},
		{"CHF 5", "5"},
		{"R$ 2,5", "2.5"},
		{"1,5E-07", "1.5E-07"},
		{"38.13K", "38.13e3"},
		{"-1.52%", "-1.52"},
		{"ON", "1"},
		{"false", "0"},
		{"nan", "NaN"},
		{"N/A", ""},
		{"", ""},
		{"unavailable", ""},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(number(cases[i][0]), cases[i][1]);
}

static void what_is_not_clearly_a_number_is_refused(void **state)
{
	static const char *const cases[] = {"1,234", "1.2.3", "12abc",    "1,23,4", "1 2", "--1",
	                                    "$",     "0x10",  "1e",       "1e999",  "<5",  "1-2",
	                                    "5 ms",  "1.5,2", "1.22.333", "EUR1"};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(number(cases[i]), "refused");
}

static void scaling_is_exact(void **state)
{
	static const char *const cases[][3] = {
		{"1815200", "0.0001", "181.52"},
		{"1820000", "1e-4", "182"},
		{"-0.1", "0.3", "-0.03"},
		{"0.00", "5", "0"},
		{"9007199254740993", "10", "90071992547409930"},
		{"2e-30", "2", "4e-30"},
		{"nan", "2", "NaN"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct value value, factor;

		value_parse(&value, cases[i][0], strlen(cases[i][0]), NULL);
		value_parse(&factor, cases[i][1], strlen(cases[i][1]), NULL);
		assert_true(number_scale(&value, &factor, NULL));
		assert_string_equal(value.text, cases[i][2]);
	}
}

static nanos time_of(const char *text)
{
	struct timestamp timestamp;

	return timestamp_read(&timestamp, span_of(text), &(struct timestamp_style){0}, NULL)
	               ? timestamp.time
	               : NEVER;
}

static void one_instant_has_many_spellings(void **state)
{
	static const char *const cases[] = {
		"2021-03-14T09:30:00Z",
		"2021-03-14 09:30",
		"2021-03-14T04:30:00-05:00",
		"2021-03-14 15:00:00 +0530",
		"2021-03-14 10:30:00+01",
		"2021-03-14 09:30:00 UTC",
		"2021-03-14 05:30:00 EDT",
		"20210314T093000Z",
		"20210314 093000000",
		"20210314-09:30:00",
		"2021-03-14_09-30-00",
		"2021/3/14 9:30 AM",
		"14.03.2021 09.30.00",
		"3/14/2021, 9:30:00\u202fAM",
		"14-Mar-21 09:30",
		"March 14th, 2021 at 9:30 a.m.",
		"Sun, 14 Mar 2021 09:30:00 GMT",
		"Sun Mar 14 09:30:00 UTC 2021",
		"14/Mar/2021:02:30:00 -0700",
		"09:30 14/03/2021",
		"2021年3月14日 9:30",
		"Sun Mar 14 2021 10:30:00 GMT+0100 (Central European Standard Time)",
		"2021-03-14 09:30:00 +0000 UTC",
		"2021-03-14D09:30:00.000000000",
		"14. März 2021 09:30 Uhr",
		"14 de marzo de 2021, 9:30",
		"2021-03-14 09:30 - 10:30",
		"2021-03-14T09:30:00.0/2021-03-14T09:31:00.0",
		"2021-03-14T09:30Z/PT1H",
		"2021-073T09:30",
		"20210314:0930",
		"2021-03-14 04:30 (EST)",
		"2021-03-14T10:30+01:00[Europe/Paris]",
		"2021-03-14 00:00:00 09:30:00",
		"1615714200",
		"1615714200000",
		"1615714200000000",
		"1615714200000000000",
		"1.6157142e9",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (time_of(cases[i]) != HALF_PAST_NINE)
			fail_msg("%s is misread", cases[i]);
	assert_int_equal(time_of("2021-03-14 09:30:00,123456789"), HALF_PAST_NINE + 123456789);
	assert_int_equal(time_of("1615714200123456789"), HALF_PAST_NINE + 123456789);
	assert_int_equal(time_of("1970-01-01 12:00:01 AM"), SECOND);
	assert_int_equal(time_of("1969-12-31 11:59:59.5 PM"), -SECOND / 2);
}

static void impossible_times_are_refused(void **state)
{
	static const char *const cases[] = {
		"",
		"2021-02-29",
		"2021-13-01",
		"2021-03-14 25:00",
		"2021-03-14 09:61",
		"2021-03-14 13:00 PM",
		"03/04/2021",
		"2021-03-14 09:30 IST",
		"1500-01-01",
		"2021-03-14 soon",
		"Mar 14",
		"12:30.5",
		"2021-03-14 0.5",
		"2021-366",
		"2021-03-14 09:30 [Europe/Paris]",
		"1e40",
		"nan",
		"2021-03-14 09:30:00 7",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		if (time_of(cases[i]) != NEVER)
			fail_msg("%s is taken for a time", cases[i]);
}

static void json_numbers_keep_their_digits(void **state)
{
	static const char *const cases[][2] = {
		{"a.0", "101.10"},
		{"a.1", "123456789012345678901234"},
		{"a.2", "1E-7"},
		{"a.3", "-18446744073709551616"},
		{"b.c.d", "1234567890123456789012"},
		{"n", ""},
		{"t", "true"},
	};
	g_autoptr(json_object) document = NULL;
	json_object *found;

	assert_true(json_read(
		span_of("{\"a\":[101.10,123456789012345678901234,1E-7,-18446744073709551616],"
	                "\"b.c\":{\"d\":\"1234567890123456789012\"},\"n\":null,\"t\":true}\n"),
		&document, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_true(outline_pick(document, cases[i][0], &found));
		assert_int_equal(json_text(found).length, strlen(cases[i][1]));
		assert_memory_equal(json_text(found).bytes, cases[i][1], strlen(cases[i][1]));
	}
	assert_false(outline_pick(document, "a.4", &found));
	assert_ptr_equal(found, json_object_object_get(document, "a"));
	assert_false(json_read(span_of("{\"a\":1"), &found, NULL));
	assert_false(json_read(span_of("{} x"), &found, NULL));
}

static void table_is_found_under_its_title_and_counts_every_line(void **state)
{
	struct table *table = table_from_bytes(
		span_of("\xef\xbb\xbf"
	                "Delays, in "
	                "ms\r\n\r\nMS;From;To\r\n1,5;\"a\r\n\"\"b\";c\r\n;;\r\n2;d;e;f\r\n"),
		"delays");
	g_autoptr(GError) error = NULL;
	struct table_row row;
	size_t columns[2];

	assert_true(table_find_header(table, (const char *[]){"from", "ms", NULL}, columns, NULL));
	assert_int_equal(columns[1], 0);
	assert_true(table_next(table, &row, NULL));
	assert_int_equal(row.line, 4);
	assert_memory_equal(table_cell(&row, columns[0]).bytes, "a\r\"b", 4);
	assert_false(table_next(table, &row, &error));
	assert_contains(error->message, "delays:7: the row has 4 cells");
	table_free(table);
}

static void decimal_comma_is_not_taken_for_the_separator(void **state)
{
	struct table *table =
		table_from_bytes(span_of("Tolerance\tItem\n0,5%\tX\n0,050\tX\n"), "interests");

	assert_int_equal(table_separator(table), '\t');
	table_free(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_lose_their_ornaments_and_keep_their_digits),
		cmocka_unit_test(what_is_not_clearly_a_number_is_refused),
		cmocka_unit_test(scaling_is_exact),
		cmocka_unit_test(one_instant_has_many_spellings),
		cmocka_unit_test(impossible_times_are_refused),
		cmocka_unit_test(json_numbers_keep_their_digits),
		cmocka_unit_test(table_is_found_under_its_title_and_counts_every_line),
		cmocka_unit_test(decimal_comma_is_not_taken_for_the_separator),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
