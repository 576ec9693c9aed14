/* The canonical spelling of expressions, and the errors that mistakes get. */
#include "query/expression.h"
#include "tests/query/host.h"
#include "tests/support/testing.h"

static void assert_spelled(const char *typed, const char *expected)
{
	g_autofree char *once = expression_canonical(span_of(typed), NULL);
	g_autofree char *twice = expression_canonical(span_of(expected), NULL);

	assert_string_equal(once ? once : typed + 1, expected);
	assert_string_equal(twice ? twice : "refused", expected);
}

static void assert_refused(const char *expression, const char *message)
{
	g_autoptr(host_type) host = host_new();

	host_assert_refuses(host, NULL, expression, message);
	assert_int_equal(host->followed, 0);
}

static char *repeated(const char *before, int times, const char *middle, const char *after)
{
	GString *text = g_string_new("=");

	for (int i = 0; i < times; i++)
		g_string_append(text, before);
	g_string_append(text, middle);
	for (int i = 0; i < times; i++)
		g_string_append(text, after);
	return g_string_free(text, false);
}

static void equal_expressions_share_a_spelling(void **state)
{
	assert_spelled("= 100 * AAPL + ( 50.0 * \"MSFT\" ) ", "=100*AAPL+50*MSFT");
	assert_spelled("=((A+B)+C) + -D", "=A+B+C-D");
	assert_spelled("=AVG( A , last 600s )", "=avg(A,10m)");
	assert_spelled("=sum(A, every 1.5s)+max(A, LAST 1e2)",
	               "=sum(A,every 1500ms)+max(A,last 100)");
	assert_spelled("=(A=1.5e-3) AND NOT(B!=.50)", "=A==0.0015 and not B!=0.5");
	assert_spelled("=fuse(sensor(A, .9), confidence 0.90, target 0.5, keep 1)",
	               "=fuse(sensor(A,0.9),keep 1,target 0.5,confidence 0.9)");
}

static void brackets_that_matter_stay(void **state)
{
	assert_spelled("=A - (B - C)", "=A-(B-C)");
	assert_spelled("=A / (B * C)", "=A/(B*C)");
	assert_spelled("=-(A * B) - (-C)", "=-(A*B)--C");
	assert_spelled("=(A < B) < C", "=(A<B)<C");
	assert_spelled("=(not A) > 0 and (B or C)", "=(not A)>0 and (B or C)");
}

static void plain_words_need_no_quotes(void **state)
{
	assert_spelled("=\"BRK.B\" + \"^GSPC\" + \"AAPL.volume\" + \"température\"",
	               "=BRK.B+^GSPC+AAPL.volume+température");
	assert_spelled("=max(MAX, \"last\", sum) + every", "=max(MAX,last,sum)+every");
	assert_spelled("= \"EUR/USD\" * \"7203.T\" * \"a@b\"", "=\"EUR/USD\"*\"7203.T\"*\"a@b\"");
	assert_spelled("= \"OR\" or \"not\"", "=\"OR\" or \"not\"");
	assert_spelled("= \"5\\\" disk\" + \"C:\\temp\"", "=\"5\\\" disk\"+\"C:\\\\temp\"");
}

static void an_error_points_at_its_column(void **state)
{
	assert_refused("=", "column 2: expected a number, a name or \"(\" at the end");
	assert_refused("=A + + B", "column 6: expected a number, a name or \"(\", not \"+\"");
	assert_refused("=(A+B", "column 6: expected an operator or \")\" at the end");
	assert_refused("=A)", "column 3: expected an operator, not \")\"");
	assert_refused("=été + é é", "column 10: expected an operator");
	assert_refused("=1+\"\"", "column 4: the name is empty");
	assert_refused("=1+\"=A\"", "column 4: a name cannot start with \"=\"");
	assert_refused("=1+9e308", "column 4:");
	assert_refused("=A+sum(\"a[b\")", "column 8: the pattern \"a[b\" has a [ with no ]");
	assert_refused("=A+quality(B)", "column 4: quality takes a fuse");
	assert_refused("=A+avg(2,1s)", "column 8: this must read an item");
}

static void an_error_shows_the_way_out(void **state)
{
	assert_refused("=A@1+B",
	               "column 3: expected an operator, not \"@\"; a name that is not a plain");
	assert_refused("=7203.T*2", "goes in double quotes");
	assert_refused("=OR+1", "goes in double quotes");
	assert_refused("=NOT-BTC", "goes in double quotes");
	assert_refused("=\"EUR/USD*2", "closing quote is missing");
	assert_refused("=sum(room/*)",
	               "column 11: expected a number, a name or \"(\", not \"*\"; a pattern");
	assert_refused("=sum(room.*)", "a pattern goes in double quotes");
	assert_refused("=avg(\"room/*\",10m)", "a pattern is the only argument");
	assert_refused("=1<A<2", "column 5: comparisons do not chain");
	assert_refused("=A>1 && B>1", "the logical operators are");
	assert_refused("=mean(A)", "not one of the functions: abs, change, sum");
	assert_refused("=avg(A,20)", "column 8: for a window, write \"last 20\"");
	assert_refused("=avg(A,10min)", "column 8: \"10min\" is not a duration");
	assert_refused("=avg(A,0s)", "a window cannot be empty");
	assert_refused("=avg(A,B,1s)", "avg is written like");
	assert_refused("=wavg(A,B)", "wavg is written like wavg(A, A.volume, 10m)");
	assert_refused("=fuse(A,B)", "column 7: expected sensor(ITEM, QUALITY)");
	assert_refused("=fuse(sensor(A,1),confidence 0.9)", "needs a target");
	assert_refused("=fuse(sensor(A,1),target 0.5,confidence 95)", "between 0 and 1");
}

static void a_habit_from_elsewhere_gets_advice_that_fits(void **state)
{
	assert_spelled("=+A+B>+5", "=A+B>5");
	assert_refused("=100 AAPL", "write * to multiply");
	assert_refused("=100AAPL", "write * to multiply");
	assert_refused("=2(A+B)", "write * to multiply");
	assert_refused("=avg(A,10 m)", "a duration has no space");
	assert_refused("=avg(10m,A)", "a window comes last");
	assert_refused("=1,000*A", "no commas");
	assert_refused("=avg(A;B)", "commas separate arguments");
	assert_refused("=A^2", "for a square, write A*A");
	assert_refused("=A**2", "for a square, write A*A");
	assert_refused("=A*5%", "write 0.05 for 5%");
	assert_refused("=A−B", "the operators are");
	assert_refused("=A≥1", "the operators are");
	assert_refused("=A=>1", "the operators are");
	assert_refused("=“EUR/USD”", "straight double quotes");
	assert_refused("=1e400", "within the range of a double");
}

static void length_and_nesting_have_limits(void **state)
{
	g_autofree char *longest = repeated("A+", EXPRESSION_MAX_LENGTH / 2 - 1, "A", "");
	g_autofree char *too_long = repeated("A+", EXPRESSION_MAX_LENGTH / 2, "A", "");
	g_autofree char *deepest = repeated("A/(", EXPRESSION_MAX_NESTING - 1, "A/A", ")");
	g_autofree char *too_deep = repeated("abs(", EXPRESSION_MAX_NESTING + 1, "A", ")");
	g_autofree char *brackets = repeated("(", 8000, "A", ")");
	g_autofree char *factors = repeated("A*", 8000, "A", "");

	assert_spelled(longest, longest);
	assert_spelled(deepest, deepest);
	assert_refused(too_long, "the limit is 16384");
	assert_refused(too_deep, "nests more deeply than the limit of 100");
	assert_refused(brackets, "nests more deeply");
	assert_refused(factors, "nests more deeply");
	assert_refused("=avg(A,last 1000001)", "from 1 to 1000000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_expressions_share_a_spelling),
		cmocka_unit_test(brackets_that_matter_stay),
		cmocka_unit_test(plain_words_need_no_quotes),
		cmocka_unit_test(an_error_points_at_its_column),
		cmocka_unit_test(an_error_shows_the_way_out),
		cmocka_unit_test(a_habit_from_elsewhere_gets_advice_that_fits),
		cmocka_unit_test(length_and_nesting_have_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
