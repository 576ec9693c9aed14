#include "net/http/request.h"
#include "tests/http/web.h"
#include "tests/support/testing.h"

static int make_request(void **state)
{
	*state = g_new(struct http_request, 1);
	http_request_init(*state);
	return 0;
}

static int free_request(void **state)
{
	http_request_clear(*state);
	g_free(*state);
	return 0;
}

static bool read_in_pieces(struct http_request *request, const char *text, size_t piece)
{
	size_t length = strlen(text);
	size_t used;

	http_request_reset(request);
	for (size_t at = 0; at < length && request->stage != REQUEST_COMPLETE; at += used)
		if (!http_request_read(request, text + at, MIN(piece, length - at), &used, NULL))
			return false;
	return request->stage == REQUEST_COMPLETE;
}

static void a_request_reads_the_same_in_pieces_of_any_size(void **state)
{
	struct http_request *request = *state;
	const char *text = "PUT /items/a%20b?x=1 HTTP/1.1\r\nEmpty:\r\nhOST: node\r\nHosts: no\r\n"
			   "Origin: a\r\nOrigin: b\r\nTransfer-Encoding: chunked\r\n\r\n"
			   "2\r\n10\r\n2\r\n.5\r\n0\r\nAuthorization: trailer\r\n\r\nGET /next";

	for (size_t piece = 1; piece <= strlen(text); piece++) {
		assert_true(read_in_pieces(request, text, piece));
		assert_int_equal(request->method, HTTP_PUT);
		assert_string_equal(request->path, "/items/a b");
		assert_string_equal(http_request_parameter(request, "x"), "1");
		assert_string_equal(http_request_header(request, HEADER_HOST), "node");
		assert_string_equal(http_request_header(request, HEADER_ORIGIN), "a, b");
		assert_string_equal(http_request_header(request, HEADER_AUTHORIZATION), "");
		assert_string_equal(request->body->str, "10.5");
	}
}

static void a_query_means_the_same_typed_or_encoded(void **state)
{
	static const char *const cases[][2] = {
		{"item=AAPL@0.1%", "AAPL@0.1%"},
		{"item=AAPL@10%&item=B", "AAPL@10%"},
		{"item=AAPL%400.1%25", "AAPL@0.1%"},
		{"item==100*AAPL+50*MSFT@10", "=100*AAPL+50*MSFT@10"},
		{"item=%3D100*AAPL%2B50*MSFT%4010", "=100*AAPL+50*MSFT@10"},
		{"item=%3DA+%2B+B", "=A + B"},
		{"item==\"EUR/USD\">=1", "=\"EUR/USD\">=1"},
		{"item=home%2Fboiler+room", "home/boiler room"},
		{"item=^GSPC", "^GSPC"},
		{"item=größe", "größe"},
		{"&&flag&item=A&", "A"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = g_strdup_printf("GET /?%s" WEB_VERSION "\r\n", cases[i][0]);

		assert_true(read_in_pieces(*state, text, SIZE_MAX));
		assert_string_equal(http_request_parameter(*state, "item"), cases[i][1]);
	}
}

static void a_target_may_be_a_whole_url_and_need_not_be_ascii(void **state)
{
	static const char *const cases[] = {
		"GET /größe?x=µ" WEB_VERSION "Origin: é\r\n\r\n",
		"\r\nGET /größe?x=µ#part HTTP/1.1\r\nHost:\r\nOrigin: é\r\n\r\n",
		"GET http://node:80/gr%C3%B6ße?x=µ HTTP/1.0\r\nOrigin: é\r\n\r\n",
	};
	struct http_request *request = *state;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		for (size_t piece = 1; piece <= strlen(cases[i]); piece++) {
			assert_true(read_in_pieces(request, cases[i], piece));
			assert_string_equal(request->path, "/größe");
			assert_string_equal(http_request_parameter(request, "x"), "µ");
			assert_string_equal(http_request_header(request, HEADER_ORIGIN), "é");
		}
	}
}

static void a_head_may_reach_its_limit_but_not_pass_it(void **state)
{
	struct http_request *request = *state;
	g_autofree char *name =
		g_strnfill(REQUEST_MAX_HEAD - strlen("GET /" WEB_VERSION "\r\n"), 'x');
	g_autofree char *longest = g_strdup_printf("GET /%s" WEB_VERSION "\r\n", name);
	g_autofree char *too_long = g_strdup_printf("GET /x%s" WEB_VERSION "\r\n", name);

	for (size_t piece = 1000; piece <= 100000; piece *= 100) {
		assert_true(read_in_pieces(request, longest, piece));
		assert_string_equal(request->path + 1, name);
		assert_false(read_in_pieces(request, too_long, piece));
		assert_int_equal(request->fault, 431);
	}
}

static void what_is_malformed_is_refused(void **state)
{
	static const char *const cases[] = {
		"*1\r\n$4\r\nPING\r\n",
		"GET /items/a b" WEB_VERSION "\r\n",
		"GET /items/a%00b" WEB_VERSION "\r\n",
		"CONNECT node:80" WEB_VERSION "\r\n",
		"GET / HTTP/1.1\r\n\r\n",
		"GET /" WEB_VERSION "Host: localhost\r\n\r\n",
		"GET /" WEB_VERSION "Any : 1\r\n\r\n",
		"GET /" WEB_VERSION "Any: 1\rOther: 2\r\n\r\n",
		"PUT /" WEB_VERSION "Content-Length : 1\r\n\r\n1",
		"PUT /" WEB_VERSION "Content-Length: 1\r\nContent-Length: 2\r\n\r\n12",
		"PUT /" WEB_VERSION
		"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
	};
	struct http_request *request = *state;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		size_t used;

		http_request_reset(request);
		assert_false(http_request_read(request, cases[i], strlen(cases[i]), &used, NULL));
		assert_int_equal(request->fault, 400);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_reads_the_same_in_pieces_of_any_size),
		cmocka_unit_test(a_query_means_the_same_typed_or_encoded),
		cmocka_unit_test(a_target_may_be_a_whole_url_and_need_not_be_ascii),
		cmocka_unit_test(a_head_may_reach_its_limit_but_not_pass_it),
		cmocka_unit_test(what_is_malformed_is_refused),
	};

	return cmocka_run_group_tests(tests, make_request, free_request);
}
