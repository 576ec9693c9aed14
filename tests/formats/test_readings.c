#include "formats/readings.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"

/* `expected` lists the readings by name, or is the error. */
static void assert_finds(const char *body, struct selection selection, const char *expected)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) readings = readings_parse(span_of(body), &selection, &error);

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_go_by_their_paths_and_keep_their_digits),
		cmocka_unit_test(records_go_by_their_own_names_in_json_and_csv_alike),
		cmocka_unit_test(a_lone_quote_goes_by_its_symbol_and_any_other_object_by_its_keys),
		cmocka_unit_test(a_first_row_of_numbers_is_not_a_header),
		cmocka_unit_test(user_chooses_keys_and_fields),
		cmocka_unit_test(useless_answers_say_why),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
