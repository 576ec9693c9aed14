#include "tests/http/web.h"
#include "tests/support/testing.h"

/* The samples, without the comments before them. */
static const char *scrape(const struct process *node, const char *query)
{
	g_autofree char *target = g_strconcat("/metrics?", query, NULL);
	const char *type = "# TYPE nearcast_value gauge\n";
	const char *found = strstr(web_get(node, target)->body, type);

	assert_non_null(found);
	return found + strlen(type);
}

static struct process *start_repository(const struct process *source)
{
	return web_start(WORDS("repository", "--join", source->listen));
}

static void each_item_comes_once_with_its_name_escaped(void **state)
{
	web_publish(*state, "home/boiler", "61.50");
	web_publish(*state, "home/a%22b%5Cc", "+.5");
	web_publish(*state, "home/dead", "nan");
	web_publish(*state, "home/gone", "1");
	web_ask(*state, "DELETE /items/home/gone", "", "");
	assert_string_equal(scrape(*state, "item=home/*@0.5&item=home/boiler&pattern=home/[b]*"
	                                   "&item=never&item=none/*"),
	                    "nearcast_value{item=\"home/a\\\"b\\\\c\"} 0.5\n"
	                    "nearcast_value{item=\"home/boiler\"} 61.50\n"
	                    "nearcast_value{item=\"home/dead\"} NaN\n"
	                    "nearcast_value{item=\"never\"} NaN\n");
}

static void an_expression_is_one_series_and_a_tuple_one_for_each_part(void **state)
{
	struct process *repository = start_repository(*state);

	web_publish(*state, "A", "1");
	web_publish(*state, "B", "2");
	assert_string_equal(scrape(repository, "item==A+B&item==A%20+%20B@1&item==[A,B]&item==A+C"),
	                    "nearcast_value{item=\"=A+B\"} 3\n"
	                    "nearcast_value{item=\"=A+C\"} NaN\n"
	                    "nearcast_value{item=\"=[A,B]\",part=\"0\"} 1\n"
	                    "nearcast_value{item=\"=[A,B]\",part=\"1\"} 2\n");
	process_stop(repository);
}

static void a_repository_fetches_every_match_before_it_answers(void **state)
{
	struct process *repository = start_repository(*state);
	g_autoptr(GString) batch = g_string_new(NULL), expected = g_string_new(NULL);

	for (int i = 1000; i < 2500; i++) {
		g_string_append_printf(batch, "m/%d %d\n", i, i);
		g_string_append_printf(expected, "nearcast_value{item=\"m/%d\"} %d\n", i, i);
	}
	assert_int_equal(web_ask(*state, "POST /items", "", batch->str)->status, 204);
	for (int round = 0; round < 3; round++)
		assert_string_equal(scrape(repository, "item=m/*@0.5"), expected->str);
	assert_string_equal(scrape(repository, "item=none/*"), "");
	process_stop(repository);
}

static void a_copy_that_is_too_loose_is_tightened_first(void **state)
{
	struct process *repository = start_repository(*state);

	web_publish(*state, "X", "10");
	FILE *loose = web_stream(repository, "item=X@5");

	assert_reading(web_read_event(loose), "X", "10");
	web_publish(*state, "X", "12");
	assert_string_equal(scrape(repository, "item=X@5&item=X*@1"),
	                    "nearcast_value{item=\"X\"} 12\n");
	fclose(loose);
	process_stop(repository);
}

static void a_pattern_that_may_lack_matches_is_nan_itself(void **state)
{
	struct process *home = web_start(WORDS("source", "--name", "home", "--owns", "home/"));
	struct process *farm = web_start(WORDS("source", "--name", "farm", "--owns", "farm/",
	                                       "--stale-after", "500ms", "--join", home->listen));

	web_publish(home, "home/t", "20");
	web_publish(farm, "farm/t", "5");
	assert_string_equal(scrape(farm, "item=*/t"), "nearcast_value{item=\"farm/t\"} 5\n"
	                                              "nearcast_value{item=\"home/t\"} 20\n");
	process_kill(home);
	while (!strstr(scrape(farm, "item=home/t"), "NaN"))
		g_usleep(10000);
	assert_contains(scrape(farm, "item=*/t"), "nearcast_value{item=\"*/t\"} NaN\n"
	                                          "nearcast_value{item=\"farm/t\"} 5\n");
	assert_string_equal(scrape(farm, "item=farm/*"), "nearcast_value{item=\"farm/t\"} 5\n");
	process_stop(farm);
}

static void bad_or_excessive_requests_are_refused(void **state)
{
	assert_refused(web_get(*state, "/metrics?item=A&item=B@x"), 400, "B@x");
	for (int batch = 0; batch < 21; batch++) {
		g_autoptr(GString) lines = g_string_new(NULL);

		for (int i = 0; i < 5000; i++)
			g_string_append_printf(lines, "m%d 1\n", batch * 5000 + i);
		assert_int_equal(web_ask(*state, "POST /items", "", lines->str)->status, 204);
	}
	assert_refused(web_get(*state, "/metrics?item=m*"), 400, "limit of 100000 items");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		AT_A_SOURCE(each_item_comes_once_with_its_name_escaped),
		AT_A_SOURCE(an_expression_is_one_series_and_a_tuple_one_for_each_part),
		AT_A_SOURCE(a_repository_fetches_every_match_before_it_answers),
		AT_A_SOURCE(a_copy_that_is_too_loose_is_tightened_first),
		cmocka_unit_test(a_pattern_that_may_lack_matches_is_nan_itself),
		AT_A_SOURCE(bad_or_excessive_requests_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
