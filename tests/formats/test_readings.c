#include "formats/readings.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

/* `expected` lists the readings by name, or is the error. */
static void assert_finds(const char *body, struct selection selection, const char *expected)
{
	g_autoptr(GError) error = NULL;
	long status;
	g_autoptr(GHashTable) readings =
		readings_parse(span_of(body), &selection, NULL, &status, &error);

	if (!readings) {
		assert_contains(error->message, expected);
		return;
	}
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(readings), (GCompareFunc)strcmp);
	g_autoptr(GString) found = g_string_new("");

	for (GList *name = names; name; name = name->next)
		g_string_append_printf(
			found, "%s=%s ", (char *)name->data,
			((struct reading *)g_hash_table_lookup(readings, name->data))->value.text);
	assert_string_equal(found->str, expected);
}

static const struct selection all;

static void numbers_go_by_their_paths_and_keep_their_digits(void **state)
{
	assert_finds("{\"a\": {\"b\": 1.10, \"c\": [18446744073709551617, \"3.0\"]}, \"on\": true,"
	             "\"note\": \"hello\", \"gap\": null}",
	             all, "a.b=1.10 a.c.0=18446744073709551617 a.c.1=3.0 on=1 ");
	assert_finds("{\"ip\": \"192.168.100.200\", \"sold\": \"1,234,567\"}", all,
	             "sold=1234567 ");
	assert_finds(" 21.5\n", all, "=21.5 ");
}

static void records_go_by_their_own_names_in_json_and_csv_alike(void **state)
{
	static const char *const bodies[] = {
		"[{\"id\":7,\"Symbol\":\"A\",\"price\":1.50},{\"symbol\":\"B\",\"price\":null}]",
		"symbol,price,volume\nA,1.50,9\nB,,9\n",
		"\xef\xbb\xbfPrices today\r\n\r\nSYMBOL;PRICE\r\nA;1,50\r\n\r\nB;n/a\r\n",
		"Prices,,\n,Last,\nsymbol,price,volume\nA,1.50,9\nB,,9\n",
		"A,1.50\nB,\n",
		"Prices today\nA,1.50\nB,\n",
		"Prices today,\n\nA,1.50\nB,\n",
		"symbol,price\n,USD\nA,1.50\nB,\n",
		"item\tvalue\nA\t$1.50\nB\tclosed",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++)
		assert_finds(bodies[i], all, "A=1.50 B=NaN ");
	assert_finds("sensor,temp,hum\nhall,20,40\n", all, "hall.hum=40 hall.temp=20 ");
	assert_finds("temp,hum\n20,40\n", all, "hum=40 temp=20 ");
}

static void a_lone_quote_goes_by_its_symbol_and_any_other_object_by_its_keys(void **state)
{
	const char *quote = "{\"symbol\": \"A\", \"price\": 1.50, \"time\": 9}";

	assert_finds(quote, all, "A=1.50 ");
	assert_finds(quote, (struct selection){.fields = WORDS("price")}, "price=1.50 ");
	assert_finds("{\"id\": 7, \"temp\": 20}", all, "id=7 temp=20 ");
	assert_finds("{\"code\": \"A\", \"bid\": 1, \"ask\": 2}",
	             (struct selection){.item = "code", .value = "bid"}, "A=1 ");
}

static void a_first_row_of_numbers_is_not_a_header(void **state)
{
	assert_finds("A,1,2\nB,3,4\n", (struct selection){.item = "1", .value = "3"}, "A=2 B=4 ");
	assert_finds("lamp,ON\ntemp,21\n", all, "lamp=1 temp=21 ");
	assert_finds("temp,hum,on\n20,40,true\n", all, "hum=40 on=1 temp=20 ");
	assert_finds("Week,12\nname,2024,2025\nA,1,2\n", all, "A.2024=1 A.2025=2 ");
	assert_finds("20\t40\n21\t41\n", all, "0.1=20 0.2=40 1.1=21 1.2=41 ");
}

static void names_and_values_need_no_header(void **state)
{
	struct selection by_number = {.item = "1", .value = "2"};

	assert_finds("AAPL,101.10,", all, "AAPL=101.10 ");
	assert_finds("A;1;;\nB;2;;\n", all, "A=1 B=2 ");
	assert_finds("A,n/a\nB,2\nC,3\n", all, "A=NaN B=2 C=3 ");
	assert_finds("ON,1\nB,2\n", all, "B=2 ON=1 ");
	assert_finds("A,1\nB,2\n", by_number, "A=1 B=2 ");
	assert_finds("A,1,\nB,2,\n", by_number, "A=1 B=2 ");
	assert_finds("A,1,\nB,2,\n", (struct selection){.fields = WORDS("1.2")}, "1.2=2 ");
	assert_finds("A,1,\nB,2,3\n", all, "0.2=1 1.2=2 1.3=3 ");
	assert_finds("place,mm\nA,1\nB,2\n", all, "0.mm=1 1.mm=2 ");
	assert_finds("on,off\n1,2\n", all, "off=2 on=1 ");
}

static void comments_and_a_final_total_are_no_records(void **state)
{
	const char *totalled = "symbol,price\nA,1\nB,2\nTotal,3\n";

	assert_finds(totalled, all, "A=1 B=2 ");
	assert_finds(totalled, (struct selection){.fields = WORDS("Total")}, "Total=3 ");
	assert_finds("id,note,t\nA,,1\n,Grand total,1\n# the end\n", all, "A.t=1 ");
	assert_finds("total,3\nused,1\nmax,2\n", all, "max=2 total=3 used=1 ");
	assert_finds("total,3", all, "total=3 ");
	assert_finds("# rows, 2\n# all, sorted\nsymbol,price\nA,1\n#3,2\n# took, 9\n", all,
	             "#3=2 A=1 ");
}

static void decimal_comma_in_one_cell_holds_for_the_table(void **state)
{
	const char *german = "name;bid;size\nA;1,5;1.234\nB;1,234;7\n";

	assert_finds(german, all, "A.bid=1.5 A.size=1234 B.bid=1.234 B.size=7 ");
	assert_finds(german, (struct selection){.fields = WORDS("0.size")}, "0.size=1234 ");
	assert_finds("A;1.234\nB;1,5\nC;2.5\n", all, "A=1.234 B=1.5 C=2.5 ");
	assert_finds("name;ip;t\nA;192.168.100.200;1.234\n", all, "A.t=1.234 ");
	assert_finds("name,value,rooms\nA,1.234,\"1,2\"\n", all, "A=1.234 ");
}

static void user_chooses_keys_and_fields(void **state)
{
	assert_finds("code,bid,ask\nA,1,2\nB,3,4\n",
	             (struct selection){.item = "CODE", .value = "ask"}, "A=2 B=4 ");
	assert_finds("{\"btc\": {\"usd\": 5, \"eur\": 4}, \"at\": 1}",
	             (struct selection){.value = "usd"}, "btc=5 ");
	assert_finds("{\"a\": {\"b\": 1}, \"c\": 2, \"d\": 3}",
	             (struct selection){.fields = WORDS("X=a.b", "c", "typo")},
	             "X=1 c=2 typo=NaN ");
	assert_finds("[{\"b\": 1}]", (struct selection){.fields = WORDS("X=0.b")}, "X=1 ");
	assert_finds("item;value\nA;1,234\n", (struct selection){.decimal = DECIMAL_COMMA},
	             "A=1.234 ");
}

static void useless_answers_say_why(void **state)
{
	assert_finds("<html>Log in</html>", all, "web page");
	assert_finds("", all, "no number");
	assert_finds("{\"error\": \"bad key\"}", all, "bad key");
	assert_finds("item,value\nA,1\nA,2\n", all, "two records are named \"A\"");
	assert_finds("item,value\nA,1\nB,1,234.5\n", all, ":3");
	assert_finds("item;value\nA;1,234\n", all, "decimals or thousands");
	assert_finds("{\"price\": 1}", (struct selection){.fields = WORDS("prize")}, "\"prize\"");
}

static void one_line_is_a_row_unless_it_is_a_number(void **state)
{
	assert_finds("AAPL,101.10", all, "AAPL=101.10 ");
	assert_finds("AAPL;101,10\r\n", all, "AAPL=101.10 ");
	assert_finds("\"A B\"\t5\n", all, "A B=5 ");
	assert_finds("USD,5", all, "USD=5 ");
	assert_finds("AAPL,1.5,1.6", (struct selection){.item = "1", .value = "3"}, "AAPL=1.6 ");
	assert_finds("price\n5\n", all, "price=5 ");
	assert_finds("21,5", all, "=21.5 ");
	assert_finds("$1,234.50", all, "=1234.50 ");
	assert_finds("1,234", all, "no number");
	assert_finds("Error 503", all, "no number");
	assert_finds("ERROR: 429, slow down", all, "no number");
	assert_finds("Too many requests, try in 30 seconds", all, "no number");
	assert_finds("symbol,price", all, "no number");
}

static void fields_pick_rows_by_their_place(void **state)
{
	assert_finds("name,t\nA,1\nB,2\nC,3\n",
	             (struct selection){.fields = WORDS("X=2.t", "0.t", "B.t")},
	             "0.t=1 B.t=2 X=3 ");
}

/* Returns the status of the error that `body` reports, or -1 if it is taken as readings. */
static long judge(const char *last_body, const char *body)
{
	long status;
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) last =
		last_body ? readings_parse(span_of(last_body), &all, NULL, &status, NULL) : NULL;
	g_autoptr(GHashTable) readings = readings_parse(span_of(body), &all, last, &status, &error);

	assert_true(last || !last_body);
	if (readings)
		return -1;
	assert_contains(error->message, "reports an error");
	return status;
}

static void reports_of_errors_are_no_readings(void **state)
{
	static const struct {
		const char *body;
		long status;
	} reports[] = {
		{"{'code': 429, 'status': 'error'}", 429},
		{"{'code': 429, 'status': 'error', 'credits_left': 0}", 429},
		{"{'success': false, 'error': {'code': 104, 'info': 'used up'}}", 0},
		{"{'error': {'code': 503, 'message': 'later'}, 'id': 7}", 503},
		{"{'code': -1003, 'msg': 'too many'}", 0},
		{"{'cod': '401', 'message': 'bad key'}", 401},
		{"{'error': true, 'reason': 'no such place'}", 0},
		{"{'retCode': 10006, 'retMsg': 'slow down', 'result': {}, 'time': 17}", 0},
		{"{'status': {'error_code': 1008, 'error_message': 'slow', 'elapsed': 1}}", 0},
		{"{'errors': [{'status': 500}]}", 0},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
		assert_int_equal(judge(NULL, reports[i].body), reports[i].status);
		assert_int_equal(judge("{'code': 0, 'time': 1, 'A': 5}", reports[i].body),
		                 reports[i].status);
	}
	assert_int_equal(judge("{'code': 0, 'data': {'A': 5}}", "{'code': 429, 'data': null}"),
	                 429);
	assert_int_equal(judge("{'A': 5}", "{'error': 'slow down', 'wait': 30}"), 0);
	assert_int_equal(judge("{'A': 5}", "{'retry_after': 30}"), 0);
	assert_int_equal(judge("A,5", "Error,503"), 0);
}

static void device_that_reports_a_fault_is_still_read(void **state)
{
	assert_int_equal(judge("{'t': 5}", "{'status': 'error', 'code': 3, 't': 95}"), -1);
	assert_int_equal(judge(NULL, "{'error': 'low battery', 't': 20}"), -1);
	assert_int_equal(judge(NULL, "{'error': 0.02, 'setpoint': 20}"), -1);
	assert_int_equal(judge(NULL, "{'code': 200, 'message': 'fine', 'count': 3}"), -1);
	assert_int_equal(judge(NULL, "{'status': 1, 'description': 'door'}"), -1);
	assert_int_equal(judge("{'ok': true}", "{'ok': false}"), -1);
	assert_finds("{'code': 429, 'status': 'error'}",
	             (struct selection){.fields = WORDS("code")}, "code=429 ");
}

/* The caller frees it. */
static char *repeated(const char *start, const char *part, size_t count, const char *end)
{
	GString *text = g_string_new(start);

	for (size_t i = 0; i < count; i++)
		g_string_append(text, part);
	return g_string_free(g_string_append(text, end), FALSE);
}

static void large_answer_reads_as_a_small_one_does(void **state)
{
	g_autofree char *body =
		repeated("{'n': 1, /* it's ] */ 'd': {'e': [", "{'s': \"\\\"}]\"}, [],", 20000,
	                 "{'id': 'A', 'price': 1.50}, [2, {'x': 3}]]}}");
	g_autofree char *damaged = repeated("[{'a': 1},", "{},", 40000, "{'b' 2}]");
	g_autofree char *forged =
		repeated("[/* **/ ' */ [99999999999] /* ' /* */", ", {}", 40000, ", 7]");
	g_autofree char *cut = repeated("[{'a': 1},", "{},", 40000, "{'b': [2");

	assert_finds(body, all, "d.e.40001.0=2 d.e.40001.1.x=3 d.e.A=1.50 n=1 ");
	assert_finds(body, (struct selection){.fields = WORDS("X=d.e.40000.price")}, "X=1.50 ");
	assert_finds(damaged, all, "not JSON");
	assert_finds(forged, all, "40001=7 ");
	assert_finds(cut, all, "ends too soon");
}

static void answer_with_too_many_parts_is_refused(void **state)
{
	g_autofree char *objects = repeated("[", "{},", 1 << 20, "1]");
	g_autofree char *values = repeated("[", "1,", 2000000, "1]");
	g_autofree char *deep = repeated("", "[", 1 << 20, "");

	assert_finds(objects, all, "more objects and arrays than the limit");
	assert_finds(values, all, "more values than the limit");
	assert_finds(deep, all, "nested deeper");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_go_by_their_paths_and_keep_their_digits),
		cmocka_unit_test(records_go_by_their_own_names_in_json_and_csv_alike),
		cmocka_unit_test(a_lone_quote_goes_by_its_symbol_and_any_other_object_by_its_keys),
		cmocka_unit_test(a_first_row_of_numbers_is_not_a_header),
		cmocka_unit_test(names_and_values_need_no_header),
		cmocka_unit_test(comments_and_a_final_total_are_no_records),
		cmocka_unit_test(decimal_comma_in_one_cell_holds_for_the_table),
		cmocka_unit_test(user_chooses_keys_and_fields),
		cmocka_unit_test(useless_answers_say_why),
		cmocka_unit_test(one_line_is_a_row_unless_it_is_a_number),
		cmocka_unit_test(fields_pick_rows_by_their_place),
		cmocka_unit_test(reports_of_errors_are_no_readings),
		cmocka_unit_test(device_that_reports_a_fault_is_still_read),
		cmocka_unit_test(large_answer_reads_as_a_small_one_does),
		cmocka_unit_test(answer_with_too_many_parts_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
