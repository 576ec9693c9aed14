/* Requests and addresses, as they are parsed. */
#include "common/address.h"
#include "net/resp/parser.h"
#include "tests/support/testing.h"

/* Feeds the text a byte at a time, and returns its words joined by "|", or the error. */
static char *parse(const char *text)
{
	struct resp_progress progress = {0};
	struct resp_request request;
	g_autoptr(GError) error = NULL;
	ssize_t size = 0;
	size_t length = 0;

	while (size == 0 && length < strlen(text))
		size = resp_parse_request(&request, &progress, (struct span){text, ++length},
		                          &error);
	if (size <= 0)
		return g_strdup(error ? error->message : "unfinished");
	GString *words = g_string_new("");

	assert_int_equal(size, strlen(text));
	for (size_t i = 0; i < request.count; i++)
		g_string_append_printf(words, "%s%.*s", i > 0 ? "|" : "",
		                       (int)request.words[i].length, request.words[i].bytes);
	resp_request_clear(&request);
	return g_string_free(words, FALSE);
}

#define A "$1\r\na\r\n"

static void requests_are_read_however_they_are_cut(void **state)
{
	static const char *const cases[][2] = {
		{"*2\r\n$3\r\nGET\r\n$4\r\na\r\nb\r\n", "GET|a\r\nb"},
		{"*2\r\n$0\r\n\r\n" A, "|a"},
		{"*0\r\n", ""},
		{"*9\r\n" A A A A A A A A A, "a|a|a|a|a|a|a|a|a"},
		{"*9\r\n" A A A A A A A A, "unfinished"},
		{"\r\n", ""},
		{" GET\t X@1 \n", "GET|X@1"},
		{"1 2 3 4 5 6 7 8 9 10\r\n", "1|2|3|4|5|6|7|8|9|10"},
		{"GET \"boiler room@1\" 'it\"s' \"\"\r\n", "GET|boiler room@1|it\"s|"},
		{"GET =\"EUR/USD\"*2\r\n", "GET|=\"EUR/USD\"*2"},
		{"GET \"X\r\n", "a quote is not closed"},
		{"*-1\r\n", "expected a length, not \"-\""},
		{"*1\r\n$-1\r\n", "expected a length, not \"-\""},
		{"*1\r\n:1\r\n", "expected \"$\", not \":\""},
		{"*1\n\n", "expected CR LF, not \"\\x0a\""},
		{"*1\r\n$1\r\nab\r\n", "expected CR LF, not \"b\""},
		{"*9\r\n" A A A A A A A A "x", "expected \"$\", not \"x\""},
		{"*1000002\r\n", "a command has at most 1000000 arguments"},
		{"*1\r\n$65537\r\n", "an argument has at most 65536 bytes"},
		{"*1\r\n$18446744073709551617\r\n", "expected CR LF, not \"1\""},
		{"\x16\x03\x01", "this port does not use TLS"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *result = parse(cases[i][0]);

		assert_string_equal(result, cases[i][1]);
	}
}

static void addresses_have_a_host_and_a_port(void **state)
{
	static const char *const good[] = {"127.0.0.1:0", "[::1]:65535", "a-b_c.example:7400"};
	static const char *const bad[] = {"",
	                                  "7400",
	                                  ":7400",
	                                  "host",
	                                  "host:",
	                                  "h:-1",
	                                  "h:65536",
	                                  "::1:7400",
	                                  "redis://h:1",
	                                  "a\nb:1",
	                                  "[]:1",
	                                  "[:1",
	                                  "h:+1",
	                                  "h: 1",
	                                  "h:1x",
	                                  "h:18446744073709551617"};
	struct address address;

	for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
		assert_true(address_parse(&address, good[i], NULL));
		assert_string_equal(address_format(&address).text, good[i]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(address_parse(&address, bad[i], NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_are_read_however_they_are_cut),
		cmocka_unit_test(addresses_have_a_host_and_a_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
