#include "tests/http/web.h"
#include "tests/support/testing.h"

static void a_value_comes_back_digit_for_digit_with_its_time(void **state)
{
	double before = (double)g_get_real_time() / 1e6;

	web_publish(*state, "AAPL", "101.10\r\n");
	const char *json = web_get(*state, "/items/AAPL@0.05")->body;

	assert_reading(json, "AAPL", "101.10");
	double time = g_ascii_strtod(strstr(json, "\"time\":") + strlen("\"time\":"), NULL);

	assert_true(before - 1 < time && time < (double)g_get_real_time() / 1e6 + 1);
	assert_reading(web_get(*state, "/items/AAPL@0.1%")->body, "AAPL", "101.10");
}

static void every_value_is_valid_json(void **state)
{
	static const char *const cases[][2] = {
		{"18446744073709551615", "18446744073709551615"},
		{"1.5e-7", "1.5e-7"},
		{".5", "0.5"},
		{"nan", "null"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		web_publish(*state, "V", cases[i][0]);
		assert_reading(web_get(*state, "/items/V")->body, "V", cases[i][1]);
	}
}

static void a_name_may_hold_any_printable_text(void **state)
{
	web_publish(*state, "home/boiler%20room/temp", "21");
	assert_reading(web_get(*state, "/items/home%2Fboiler%20room%2Ftemp")->body,
	               "home/boiler room/temp", "21");
	web_publish(*state, "C++%22%5C%C3%A9", "3");
	assert_reading(web_get(*state, "/items/C%2B%2B\"\\é")->body, "C++\"\\é", "3");
}

static void an_expression_is_read_like_an_item(void **state)
{
	web_publish(*state, "A", "2");
	web_publish(*state, "B", "3");
	assert_reading(web_get(*state, "/items/=10*A+B@1")->body, "=10*A+B", "23");
}

static void values_can_have_a_time_go_together_and_be_deleted(void **state)
{
	assert_int_equal(web_ask(*state, "POST /items?at=1000.5", "", "bid 1\r\n\nask,2")->status,
	                 204);
	assert_contains(web_get(*state, "/items/ask")->body, "\"time\":1000.5");
	assert_refused(web_ask(*state, "PUT /items/bid?at=1000", "", "3"), 409, "later time");
	assert_refused(web_ask(*state, "PUT /items/bid?at=noon", "", "3"), 400, "not a time");
	assert_refused(web_ask(*state, "POST /items", "", "bid 4\nask x\n"), 400, "line 2");
	assert_refused(web_ask(*state, "POST /items", "", "\n"), 400, "no values");
	for (const char *const *line = WORDS("POST /items", "DELETE /items/bid"); *line; line++)
		assert_int_equal(
			web_ask(*state, *line, "Origin: http://evil.example\r\n", "bid 5")->status,
			403);
	assert_reading(web_get(*state, "/items/bid")->body, "bid", "1");
	assert_int_equal(web_ask(*state, "DELETE /items/bid", "", "")->status, 204);
	assert_int_equal(web_ask(*state, "DELETE /items/bid", "", "")->status, 204);
	assert_refused(web_get(*state, "/items/bid"), 404, "deleted");
}

static void mistakes_are_named(void **state)
{
	g_autofree char *long_body = g_strnfill(2000, '1');

	assert_refused(web_get(*state, "/items/NONE"), 404, "NONE");
	assert_refused(web_get(*state, "/items/X@abc"), 400, "not a tolerance");
	assert_refused(web_get(*state, "/items/%ff"), 400, "not UTF-8");
	assert_refused(web_get(*state, "/item/X"), 404, "try /items/NAME");
	assert_refused(web_get(*state, "/items/a b"), 400, "%20");
	assert_refused(web_get(*state, "/items?limit=1001"), 400, "from 1 to 1000");
	assert_refused(web_ask(*state, "PUT /items/X", "", "twelve"), 400, "twelve");
	assert_refused(web_ask(*state, "PUT /items/X", "", long_body), 413, "1024 bytes");
	assert_refused(web_ask(*state, "POST /items/X", "", "1"), 405, "PUT");
	assert_int_equal(web_get(*state, "/items/X")->status, 404);
}

static void a_body_may_wait_for_permission(void **state)
{
	FILE *connection = web_open(*state, "PUT /items/LATE" WEB_VERSION "Expect: 100-continue\r\n"
	                                    "Content-Length: 1\r\n\r\n");

	assert_int_equal(web_read_head(connection)->status, 100);
	web_write(connection, "7");
	assert_int_equal(web_read_reply(connection)->status, 204);
	fclose(connection);
}

static void an_offer_to_upgrade_is_passed_over(void **state)
{
	const char *offer = "Connection: Upgrade\r\nUpgrade: h2c\r\n";

	assert_int_equal(web_ask(*state, "PUT /items/UP", offer, "4")->status, 204);
	assert_reading(web_ask(*state, "GET /items/UP", offer, "")->body, "UP", "4");
}

static void a_repository_answers_in_order_while_it_asks_its_provider(void **state)
{
	struct process *source = *state;
	struct process *repository = web_start(WORDS("repository", "--join", source->listen));

	web_publish(source, "FAR", "5");
	FILE *connection = web_open(repository, "GET /items/FAR@1" WEB_VERSION "\r\n"
	                                        "HEAD /healthz" WEB_VERSION "\r\n"
	                                        "GET /items/NOWHERE HTTP/1.0\r\n\r\n");

	assert_reading(web_read_reply(connection)->body, "FAR", "5");
	assert_int_equal(web_read_head(connection)->status, 200);
	assert_refused(web_read_reply(connection), 404, "NOWHERE");
	assert_int_equal(fgetc(connection), EOF);
	assert_true(feof(connection));
	fclose(connection);
	connection =
		web_open(repository, "PUT /items/FAR?at=9" WEB_VERSION "Content-Length: 1\r\n\r\n6"
	                             "PUT /items/FAR?at=8" WEB_VERSION "Content-Length: 1\r\n\r\n7"
	                             "DELETE /items/=FAR" WEB_VERSION "\r\n");
	assert_int_equal(web_read_head(connection)->status, 204);
	assert_refused(web_read_reply(connection), 409, "later time");
	assert_refused(web_read_reply(connection), 400, "computed");
	assert_reading(web_get(source, "/items/FAR")->body, "FAR", "6");
	fclose(connection);
	process_stop(repository);
}

static void replies_wait_for_a_client_that_reads_late(void **state)
{
	enum { REQUESTS = 1000 };
	g_autoptr(GString) requests = g_string_new(NULL);

	for (int i = 0; i < REQUESTS; i++)
		g_string_append(requests, "GET /style.css" WEB_VERSION "\r\n");
	FILE *connection = web_open(*state, requests->str);

	assert_int_equal(web_get(*state, "/healthz")->status, 200);
	for (int i = 0; i < REQUESTS; i++)
		assert_int_equal(web_read_reply(connection)->status, 200);
	fclose(connection);
}

static void the_list_has_the_first_matches_by_name(void **state)
{
	for (int i = 49; i >= 10; i--) {
		g_autofree char *name = g_strdup_printf("plant/Pump%d", i);

		web_publish(*state, name, "1");
	}
	g_autoptr(GRegex) time = g_regex_new(",\"time\":[0-9.]+", 0, 0, NULL);
	const char *body = web_get(*state, "/items?search=pump2&limit=2")->body;
	g_autofree char *list = g_regex_replace(time, body, -1, 0, "", 0, NULL);

	assert_contains(list, "\"matches\":10,\"items\":[{\"item\":\"plant/Pump20\",\"value\":1},"
	                      "{\"item\":\"plant/Pump21\",\"value\":1}]}");
	assert_contains(web_get(*state, "/items?search=none")->body, "\"matches\":0,\"items\":[]");
}

static void the_closest_matches_come_first(void **state)
{
	const char *names[] = {"msft", "MSFT", "MSFT.ask", "AMSFT"};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		web_publish(*state, names[i], "1");
	const char *rest = web_get(*state, "/items?search=msft")->body;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *entry = g_strdup_printf("{\"item\":\"%s\"", names[i]);

		assert_contains(rest, entry);
		rest = strstr(rest, entry);
	}
}

static void a_broad_search_stops_early_and_a_narrow_one_misses_nothing(void **state)
{
	struct process *source = *state;
	g_autoptr(GString) lines = g_string_new(NULL);

	for (int i = 0; i < 12000; i++)
		g_string_append_printf(lines, "many/%05d 1\n", i);
	g_auto(outcome) run =
		process_run(WORDS("nearcast", "publish", "--server", source->listen), lines->str);

	assert_int_equal(run.status, 0);
	assert_contains(web_get(source, "/items/?search=MANY")->body,
	                "\"complete\":false,\"matches\":10000,");
	assert_contains(web_get(source, "/items?search=many/11")->body,
	                "\"complete\":true,\"matches\":1000,");
	/* Where the walk meets a name is up to its hash, so this tries several. */
	for (size_t length = 1; length <= strlen("many/"); length++) {
		g_autofree char *name = g_strndup("many/", length);
		g_autofree char *path = g_strdup_printf("/items?limit=1&search=%s", name);
		g_autofree char *entry = g_strdup_printf("[{\"item\":\"%s\"", name);

		web_publish(source, name, "1");
		assert_contains(web_get(source, path)->body, entry);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_value_comes_back_digit_for_digit_with_its_time),
		cmocka_unit_test(every_value_is_valid_json),
		cmocka_unit_test(a_name_may_hold_any_printable_text),
		cmocka_unit_test(an_expression_is_read_like_an_item),
		cmocka_unit_test(values_can_have_a_time_go_together_and_be_deleted),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(a_body_may_wait_for_permission),
		cmocka_unit_test(an_offer_to_upgrade_is_passed_over),
		cmocka_unit_test(a_repository_answers_in_order_while_it_asks_its_provider),
		cmocka_unit_test(replies_wait_for_a_client_that_reads_late),
		cmocka_unit_test(the_list_has_the_first_matches_by_name),
		cmocka_unit_test(the_closest_matches_come_first),
		cmocka_unit_test(a_broad_search_stops_early_and_a_narrow_one_misses_nothing),
	};

	return cmocka_run_group_tests(tests, web_start_source, web_stop_source);
}
