#include "formats/line.h"
#include "tests/support/testing.h"

static void assert_reads(const char *text, const char *item, const char *value)
{
	g_autoptr(GError) error = NULL;
	struct line line;

	if (!line_parse(&line, span_of(text), &error))
		fail_msg("%s: %s", text, error->message);
	assert_int_equal(line.value.kind == VALUE_ABSENT, !item);
	if (item) {
		assert_string_equal(line.item, item);
		assert_string_equal(line.value.text, value);
	}
}

static void assert_refused(const char *text, const char *cause)
{
	g_autoptr(GError) error = NULL;
	struct line line;

	assert_false(line_parse(&line, span_of(text), &error));
	assert_contains(error->message, cause);
}

static void every_usual_separator_gives_the_same(void **state)
{
	static const char *const lines[] = {"room 1 20.50",         "room 1\t20.50\r",
	                                    "  room 1   20.50  ",   "room 1, 20.50",
	                                    "room 1;20.50",         "room 1;20,50",
	                                    "room 1\t20,50",        "room 1,20.50,,",
	                                    "room 1 = 20.50",       "\"room 1\",20.50",
	                                    "\"room 1\",\"20,50\"", "room 1 , 20.50",
	                                    "room 1\t\t20.50\t",    "\xef\xbb\xbfroom 1 20.50"};

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_reads(lines[i], "room 1", "20.50");
}

static void names_may_hold_separators(void **state)
{
	assert_reads("a,b;c,\t-3", "a,b;c,", "-3");
	assert_reads("\"a,b\",1e3", "a,b", "1e3");
	assert_reads("a,b inf", "a,b", "NaN");
	assert_reads("a \u22123", "a", "-3");
	assert_reads("#7 1", "#7", "1");
	assert_reads("5,6", "5", "6");
}

static void blanks_comments_and_headers_are_skipped(void **state)
{
	assert_reads(" \r", NULL, NULL);
	assert_reads(",,", NULL, NULL);
	assert_reads("# run 2", NULL, NULL);
	assert_reads("Item,Value", NULL, NULL);
}

static void what_reads_two_ways_is_refused(void **state)
{
	assert_refused("temp 21,5", "where the name ends");
	assert_refused("AAPL 1,234.50", "where the name ends");
	assert_refused("1381325400,AAPL,101.10", "where the name ends");
	assert_refused("1381325400;AAPL;101.10", "where the name ends");
	assert_refused("1381325400, AAPL, 101.10", "where the name ends");
	assert_refused("AAPL\t1,234", "decimals or thousands");
}

static void bad_parts_are_named(void **state)
{
	assert_refused("AAPL", "not an item and a value");
	assert_refused("AAPL,", "not an item and a value");
	assert_refused(",5", "empty");
	assert_refused("X 0x10", "\"0x10\" is not a decimal");
	assert_refused("=A+B 1", "expressions");
	assert_refused("a\033b 1", "control character");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_usual_separator_gives_the_same),
		cmocka_unit_test(names_may_hold_separators),
		cmocka_unit_test(blanks_comments_and_headers_are_skipped),
		cmocka_unit_test(what_reads_two_ways_is_refused),
		cmocka_unit_test(bad_parts_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
