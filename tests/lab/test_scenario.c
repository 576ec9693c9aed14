#include "lab/scenario/scenario.h"
#include "tests/lab/scratch.h"

#include <stdio.h>

#define DELAYS "from,to,ms\nsource,a,1.125\nsource,b,20.5\na,b,3\n"
#define INTERESTS "repository,item,tolerance\na,X,0.050\nb,X,0.5%\n"

static struct scenario *read_texts(const char *delays, const char *interests, GError **error)
{
	scratch_write("delays.csv", delays);
	scratch_write("interests.csv", interests);
	return scenario_read(".", error);
}

static void assert_reads_as_clean(const char *delays, const char *interests)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(scenario_type) scenario = read_texts(delays, interests, &error);

	if (!scenario)
		fail_msg("%s", error->message);
	assert_true(scenario_write(scenario, "saved/again", NULL));

	g_autofree char *saved_delays = scratch_read("saved/again/delays.csv");
	g_autofree char *saved_interests = scratch_read("saved/again/interests.csv");

	assert_string_equal(saved_delays, DELAYS);
	assert_string_equal(saved_interests, INTERESTS);
}

static void files_are_read_as_people_save_them(void **state)
{
	assert_reads_as_clean(DELAYS, INTERESTS);
	assert_reads_as_clean("\xef\xbb\xbfOur network\r\n\r\nFrom;To;MS\r\nSource;a;1,125\r\n"
	                      "b;source;20,5\r\n;;\r\na;b;3\r\n",
	                      "Tolerance\tItem\tRepository\n0,5%\tX\tb\n0,050\tX\ta\n");
}

static void what_is_passed_over_is_reported(void **state)
{
	g_autoptr(scenario_type) scenario = read_texts(DELAYS "Total,,24.625\n", INTERESTS, NULL);

	assert_int_equal(scenario->notes->len, 1);
	assert_contains(scenario->notes->pdata[0], "delays.csv:5: left out a row that is not data");
}

static void units_comments_and_totals_are_passed_over(void **state)
{
	assert_reads_as_clean(
		"from,to,ms\n,,ms\n# "
		"near\nsource,a,1.125\nFrom,To,MS\nb,source,20.5\na,b,3\nTotal,,24.625\n",
		"repository,item,tolerance\n(name),(name),(USD)\nb,X,0.5%\na,X,0.050\nMade by "
		"hand\n");
}

static void a_full_matrix_is_fine_if_it_is_symmetric(void **state)
{
	assert_reads_as_clean(DELAYS "a,source,1.125\nb,a,3.0\na,a,0\n", INTERESTS);
}

static void bad_files_are_refused_with_the_place_and_the_cause(void **state)
{
	static const char *const cases[][3] = {
		{DELAYS "b,a,4\n", INTERESTS,
	         "delays.csv:5: the delay between \"b\" and \"a\" is already 3 ms"},
		{DELAYS "c,a,4\n", INTERESTS, "no delay between \"source\" and \"c\""},
		{DELAYS "c,a,-4\n", INTERESTS, "delays.csv:5: \"-4\" is not a delay"},
		{DELAYS "c,a,4s\n", INTERESTS, "delays.csv:5: \"4s\""},
		{DELAYS "c,,4\n", INTERESTS, "delays.csv:5: the column \"to\" is empty"},
		{DELAYS, INTERESTS "a,Y\n", "interests.csv:4: the column \"tolerance\" is empty"},
		{"from;to;ms\nsource;a;1,125\n", INTERESTS, "decimals or thousands"},
		{"from,to,ms\n", INTERESTS, "has no delays"},
		{"a,b,c\n", INTERESTS, "from,to,ms"},
		{DELAYS, INTERESTS "c,X,1\n",
	         "interests.csv:4: \"c\" is not one of the repositories"},
		{DELAYS, INTERESTS "source,X,1\n", "\"source\" is not one of the repositories"},
		{DELAYS, INTERESTS "a,X,1\n", "\"a\" already wants \"X\""},
		{DELAYS, INTERESTS "a,Y,-1\n", "interests.csv:4: \"-1\" is not a tolerance"},
		{"from,to,ms\norigin,a,1\n", INTERESTS, "the source must be named \"source\""},
		{DELAYS, INTERESTS "a,Y,n/a\n", "the tolerance is missing"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(read_texts(cases[i][0], cases[i][1], &error));
		assert_contains(error->message, cases[i][2]);
	}
}

static void uplinks_are_optional_and_checked(void **state)
{
	static const char *const cases[][2] = {
		{"node,rate\nc,64kbit\n", "uplinks.csv:2: \"c\" is not one of the nodes"},
		{"node,rate\na,64\n", "uplinks.csv:2: \"64\" is not a rate"},
		{"node,rate\na,1Mbit\na,2Mbit\n", "uplinks.csv:3: \"a\" already has an uplink"},
		{"name,speed\n", "node,rate"},
	};

	scratch_write("uplinks.csv", "rate,node\n1.5 Mbit/s,Source\n");
	g_autoptr(scenario_type) scenario = read_texts(DELAYS, INTERESTS, NULL);

	assert_true(scenario_uplink(scenario, 0) == 187500);
	assert_true(scenario_uplink(scenario, 1) == 0);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		scratch_write("uplinks.csv", cases[i][0]);
		assert_null(read_texts(DELAYS, INTERESTS, &error));
		assert_contains(error->message, cases[i][1]);
	}
	assert_int_equal(remove("uplinks.csv"), 0);
}

static void sources_are_optional_and_checked(void **state)
{
	static const struct {
		const char *rows;
		const char *error;
	} cases[] = {
		{"source,us/\na,us/\n", "sources.csv:3: \"us/\" already has an owner"},
		{"source,us/*\n", "sources.csv:2: \"us/*\" is a pattern"},
		{"=x,us/\n", "sources.csv:2: \"=x\" may not start"},
		{"", "has no sources"},
		{"source,*\nfar,us/\n", "no delay between \"source\" and \"far\""},
		{"source,*\na,us/\n", "\"a\" is not one of the repositories"},
	};
	unsigned owner;

	scratch_write("sources.csv", "source,owns\nsource,*\na,us/\nsource,us/x\n");
	g_autoptr(scenario_type) scenario =
		read_texts(DELAYS, "repository,item,tolerance\nb,X,1\n", NULL);

	assert_int_equal(scenario_repository_count(scenario), 1);
	assert_true(scenario_find_owner(scenario, "us/a", &owner) && owner == 1);
	assert_true(scenario_find_owner(scenario, "us/xy", &owner) && owner == 0);
	assert_true(scenario_find_owner(scenario, "us", &owner) && owner == 0);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = g_strconcat("source,owns\n", cases[i].rows, NULL);
		g_autoptr(GError) error = NULL;

		scratch_write("sources.csv", text);
		assert_null(read_texts(DELAYS, INTERESTS, &error));
		assert_contains(error->message, cases[i].error);
	}
	assert_int_equal(remove("sources.csv"), 0);
}

static struct scenario *generate(double stringent_percent)
{
	static const char *const items[] = {"A", "B", "C", "D", "E", "F", "G", "H", "I", "J"};
	const struct scenario_recipe recipe = {100, 25 * MILLISECOND, 50, stringent_percent,
	                                       1,   .seed = 7};

	return scenario_generate(&recipe, items, G_N_ELEMENTS(items));
}

static void generated_delays_have_the_mean_and_a_heavy_tail(void **state)
{
	g_autoptr(scenario_type) scenario = generate(80);
	nanos total = 0, longest = 0;

	for (unsigned a = 0; a <= 100; a++)
		for (unsigned b = 0; b < a; b++) {
			total += scenario_delay(scenario, a, b);
			longest = MAX(longest, scenario_delay(scenario, b, a));
		}
	assert_in_range(total / 5050, 24999 * MICROSECOND, 25001 * MICROSECOND);
	assert_true(longest > 75 * MILLISECOND);
}

static void the_stringent_share_changes_the_tolerances_and_nothing_else(void **state)
{
	g_autoptr(scenario_type) mostly = generate(80);
	g_autoptr(scenario_type) none = generate(0);
	unsigned count = mostly->interests->len, stringent = 0;

	assert_in_range(count, 450, 550);
	assert_int_equal(none->interests->len, count);
	assert_int_equal(scenario_delay(none, 3, 9), scenario_delay(mostly, 3, 9));
	for (unsigned i = 0; i < count; i++) {
		const struct interest *a = scenario_interest(mostly, i),
				      *b = scenario_interest(none, i);

		assert_string_equal(a->item, b->item);
		assert_in_range(a->tolerance.amount, FIXED_ONE / 100, FIXED_ONE - 1);
		assert_in_range(b->tolerance.amount, FIXED_ONE / 10, FIXED_ONE - 1);
		stringent += a->tolerance.amount < FIXED_ONE / 10;
	}
	assert_in_range(100 * stringent, 74 * count, 86 * count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_are_read_as_people_save_them),
		cmocka_unit_test(what_is_passed_over_is_reported),
		cmocka_unit_test(units_comments_and_totals_are_passed_over),
		cmocka_unit_test(a_full_matrix_is_fine_if_it_is_symmetric),
		cmocka_unit_test(bad_files_are_refused_with_the_place_and_the_cause),
		cmocka_unit_test(uplinks_are_optional_and_checked),
		cmocka_unit_test(sources_are_optional_and_checked),
		cmocka_unit_test(generated_delays_have_the_mean_and_a_heavy_tail),
		cmocka_unit_test(the_stringent_share_changes_the_tolerances_and_nothing_else),
	};

	return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
