#include "formats/json/json.h"
#include "net/io/limits.h"
#include "tests/http/frames.h"
#include "tests/http/web.h"
#include "tests/support/testing.h"

#include <sys/socket.h>

#define TOKEN "0123456789abcdef"

static FILE *open_socket(const struct process *node, const char *query)
{
	g_autofree char *request =
		g_strdup_printf("GET /ws?%s" WEB_VERSION FRAMES_HANDSHAKE "\r\n", query);
	FILE *client = web_open(node, request);

	assert_contains(web_read_head(client)->head, "101 Switching Protocols\r\n");
	return client;
}

static void send_frame(FILE *client, unsigned first, struct span payload)
{
	g_autoptr(GString) frame = g_string_new(NULL);

	frame_append(frame, first, payload);
	assert_int_equal(send(fileno(client), frame->str, frame->len, MSG_NOSIGNAL), frame->len);
}

/* Apostrophes stand for quotes. */
static void say(FILE *client, const char *message)
{
	g_autofree char *text = g_strdelimit(g_strdup(message), "'", '"');

	send_frame(client, FRAME_FINAL | FRAME_TEXT, span_of(text));
}

/* A text, `pong TEXT` or `close CODE`; valid until the next call. */
static const char *hear_any(FILE *client)
{
	static GString *heard;
	g_autoptr(GString) input = g_string_new(NULL);
	struct span payload;
	unsigned opcode;

	while (!frame_parse((struct span){input->str, input->len}, &opcode, &payload)) {
		int byte = getc(client);

		assert_int_not_equal(byte, EOF);
		g_string_append_c(input, byte);
	}
	heard = heard ? heard : g_string_new(NULL);
	if (opcode == FRAME_CLOSE)
		g_string_printf(heard, "close %d",
		                (uint8_t)payload.bytes[0] << 8 | (uint8_t)payload.bytes[1]);
	else
		g_string_printf(heard, "%s%s", opcode == FRAME_PONG ? "pong " : "", payload.bytes);
	return heard->str;
}

/* Passes over heartbeats. */
static const char *hear(FILE *client)
{
	gint64 deadline = g_get_monotonic_time() + 20 * G_TIME_SPAN_SECOND;
	const char *heard;

	while (g_str_equal(heard = hear_any(client), "[]"))
		assert_true(g_get_monotonic_time() < deadline);
	return heard;
}

/* The node has done all that was said, and has sent nothing. */
static void assert_quiet(FILE *client)
{
	send_frame(client, FRAME_FINAL | FRAME_PING, span_of("quiet"));
	assert_string_equal(hear(client), "pong quiet");
}

static void assert_closes(FILE *client, const char *close)
{
	assert_string_equal(hear(client), close);
	assert_int_equal(getc(client), EOF);
	fclose(client);
}

static size_t count_readings(const char *message)
{
	g_autoptr(json_object) readings = json_tokener_parse(message);

	assert_true(json_object_is_type(readings, json_type_array));
	return json_object_array_length(readings);
}

static void the_handshake_keeps_to_the_rules_of_http(void **state)
{
	assert_contains(web_ask(*state, "GET /ws", FRAMES_HANDSHAKE, "")->head,
	                "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
	assert_refused(web_get(*state, "/ws"), 426, "a proxy must");
	assert_refused(
		web_ask(*state, "GET /ws", FRAMES_HANDSHAKE "Origin: http://a.example\r\n", ""),
		403, "--allow-origin");
	assert_refused(web_ask(*state, "GET /ws", FRAMES_HANDSHAKE "Host: a.example\r\n", ""), 403,
	               "--allow-host");
	assert_refused(web_ask(*state, "GET /ws?pace=5", FRAMES_HANDSHAKE, ""), 400, "not a pace");
}

static void subscriptions_come_and_go_and_a_refusal_leaves_the_rest(void **state)
{
	FILE *client = open_socket(*state, "");

	web_ask(*state, "PUT /items/T?at=1000", "", "20.10");
	say(client, "{'subscribe': ['T@x', 'T@0.2', 'never']}");
	assert_contains(hear(client), "\"channel\":\"T@x\"}");
	assert_string_equal(
		hear(client),
		"[{\"item\":\"T\",\"value\":20.10,\"time\":1000.000000,\"channel\":\"T@0.2\"}]");
	web_publish(*state, "T", "20.2");
	web_publish(*state, "T", "nan");
	assert_contains(hear(client), "\"value\":null,");
	say(client, "{'unsubscribe': ['T@0.2', 'other'], 'subscribe': ['U*']}");
	assert_quiet(client);
	web_publish(*state, "T", "30");
	web_publish(*state, "UV", "1");
	assert_contains(hear(client), "[{\"item\":\"UV\"");
	assert_quiet(client);
	send_frame(client, FRAME_FINAL | FRAME_CLOSE, span_of("\x03\xe8"));
	assert_closes(client, "close 1000");
}

static void the_readings_of_one_turn_share_a_message(void **state)
{
	FILE *client = open_socket(*state, "");

	say(client, "{'subscribe': ['A', 'B', 'C']}");
	assert_quiet(client);
	web_ask(*state, "POST /items", "", "A 1\nB 2\nC 3\n");
	assert_int_equal(count_readings(hear(client)), 3);
	fclose(client);
}

static void a_long_list_is_served_whole_in_short_messages(void **state)
{
	enum { ITEMS = 5000 };
	g_autoptr(GString) batch = g_string_new(NULL), list = g_string_new("{'subscribe': ['none'");
	FILE *client = open_socket(*state, "");

	for (int i = 0; i < ITEMS; i++) {
		g_string_append_printf(batch, "i%d 1\n", i);
		g_string_append_printf(list, ",'i%d@0.000001'", i);
	}
	web_ask(*state, "POST /items", "", batch->str);
	say(client, g_string_append(list, "]}")->str);
	say(client, "{'unsubscribe': ['i4999@0.000001'], 'subscribe': ['i0@x']}");
	size_t readings = 0;
	bool has_ended = false;

	while (readings < ITEMS - 1 || !has_ended) {
		const char *message = hear(client);

		assert_in_range(strlen(message), 1,
		                5000); /* so that each soon crosses a thin link */
		has_ended |= *message == '{';
		readings += *message == '[' ? count_readings(message) : 0;
	}
	web_publish(*state, "i4999", "2");
	assert_quiet(client);
	fclose(client);
}

static void a_message_may_come_in_parts_and_a_channel_may_be_long(void **state)
{
	g_autofree char *rest = g_strdup_printf("cribe\":[\"=X@%*s\"]}", MAX_WORD_SIZE - 3, "1");
	FILE *client = open_socket(*state, "");

	web_publish(*state, "X", "1");
	send_frame(client, FRAME_TEXT, span_of("{\"subs"));
	assert_quiet(client);
	send_frame(client, FRAME_FINAL | FRAME_CONTINUATION, span_of(rest));
	assert_int_equal(count_readings(hear(client)), 1);
	fclose(client);
}

static void a_bad_message_gets_its_cause_and_changes_nothing(void **state)
{
	static const char *const cases[][2] = {
		{"", "not JSON"},
		{"['X']", "a JSON object"},
		{"{'subscribe': 'X'}", "a list of strings"},
		{"{'subscribe': ['X', null]}", "a list of strings"},
		{"{'subscribe': ['X'], 'token': 5}", "takes a string"},
		{"{'subscribe': ['X'], 'publish': []}", "publish"},
	};
	FILE *client = open_socket(*state, "");

	web_publish(*state, "X", "1");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		say(client, cases[i][0]);
		const char *error = hear(client);

		assert_contains(error, cases[i][1]);
		assert_contains(error, "\"channel\":null");
	}
	assert_quiet(client);
	fclose(client);
}

static void say_repeated(FILE *client, const char *start, const char *part, int count,
                         const char *end)
{
	g_autoptr(GString) text = g_string_new(start);

	while (count-- > 0)
		g_string_append(text, part);
	say(client, g_string_append(text, end)->str);
}

static void a_long_message_may_have_only_strings_but_they_may_hold_anything(void **state)
{
	FILE *client = open_socket(*state, "");

	say_repeated(client, "{'subscribe': [", "{},", 5000, "{}]}");
	assert_contains(hear(client), "a JSON object");
	say_repeated(client, "{", "'subscribe': ['X'],", 5000, "'subscribe': []}");
	assert_contains(hear(client), "a JSON object");
	say_repeated(client, "{'subscribe': [", "'X',", MAX_WEBSOCKET_STRINGS, "'X']}");
	assert_contains(hear(client), "limit of 100000 strings");
	say_repeated(client, "{'token': '', 'subscribe': [],\n'unsubscribe': [", "'=[A,\\'{:\\\\',",
	             20000, "'X']}");
	assert_quiet(client);
	fclose(client);
}

static void a_bad_frame_ends_the_connection(void **state)
{
	g_autofree char *huge = g_strnfill(MAX_WEBSOCKET_MESSAGE, ' ');
	FILE *client = open_socket(*state, "");

	send_frame(client, FRAME_TEXT, span_of(huge));
	send_frame(client, FRAME_CONTINUATION, span_of(" "));
	assert_contains(hear(client), "limit of 1048576 bytes");
	assert_closes(client, "close 1009");
	send_frame(client = open_socket(*state, ""), FRAME_FINAL | FRAME_BINARY, span_of("{}"));
	assert_contains(hear(client), "as text");
	assert_closes(client, "close 1003");
	say(client = open_socket(*state, ""), "\xff");
	assert_closes(client, "close 1007");
	web_write(client = open_socket(*state, ""), "\x81\x02{}"); /* not masked */
	assert_closes(client, "close 1002");
}

static void a_repository_without_its_source_sends_null_and_then_heartbeats(void **state)
{
	struct process *source = web_start(WORDS("source", "--stale-after", "1s"));
	struct process *repository = web_start(WORDS("repository", "--join", source->listen));
	FILE *client = open_socket(repository, ""),
	     *detailed = open_socket(repository, "details=1");

	assert_contains(hear(detailed), "\"timeout_ms\":1250,");
	web_publish(source, "X", "1");
	say(client, "{'subscribe': ['X']}");
	while (!strstr(hear(client), "\"value\":1,"))
		continue;
	process_kill(source);
	while (!strstr(hear(detailed), "\"ready\":false"))
		continue;
	assert_contains(hear(client), "\"value\":null,");
	assert_string_equal(hear_any(client), "[]");
	fclose(client);
	fclose(detailed);
	process_stop(repository);
}

static void a_paced_client_skips_to_the_latest_value(void **state)
{
	FILE *client = open_socket(*state, "pace=300ms");
	int messages = 1;

	say(client, "{'subscribe': ['X']}");
	assert_quiet(client);
	gint64 start = g_get_monotonic_time();

	for (int i = 1; i <= 50; i++) {
		g_autofree char *value = g_strdup_printf("%d", i);

		web_publish(*state, "X", value);
	}
	while (!strstr(hear(client), "\"value\":50,"))
		messages++;
	assert_in_range(messages, 1, 2 + (g_get_monotonic_time() - start) / 300000);
	fclose(client);
}

static void a_token_comes_in_a_message_or_in_the_handshake(void **state)
{
	g_autofree char *filler = g_strnfill(MAX_STRANGER_BUFFER + 1, ' ');

	g_setenv("NEARCAST_SUBSCRIBE_TOKEN", TOKEN, true);
	struct process *source = web_start(WORDS("source", "--open", "publish"));

	g_unsetenv("NEARCAST_SUBSCRIBE_TOKEN");
	FILE *client = open_socket(source, "");

	web_publish(source, "X", "1");
	say(client, "{'subscribe': ['X']}");
	assert_contains(hear(client), "\"channel\":\"X\"}");
	say(client, "{'token': 'wrong'}");
	assert_contains(hear(client), "not one of this node's tokens");
	say(client, "{'subscribe': ['X'], 'token': '" TOKEN "'}");
	assert_contains(hear(client), "\"value\":1,");
	fclose(client);
	say(client = open_socket(source, "access_token=" TOKEN), "{'subscribe': ['X']}");
	assert_contains(hear(client), "\"value\":1,");
	fclose(client);
	assert_refused(web_ask(source, "GET /ws?access_token=x", FRAMES_HANDSHAKE, ""), 401,
	               "wrong");
	say(client = open_socket(source, "details=1"), filler);
	assert_contains(hear(client), "send the token first");
	assert_closes(client, "close 1009");
	process_stop(source);
}

static void an_observer_is_left_out_of_the_figures(void **state)
{
	FILE *clients[] = {open_socket(*state, "observer=1"), open_socket(*state, "")};

	for (size_t i = 0; i < G_N_ELEMENTS(clients); i++) {
		say(clients[i], "{'subscribe': ['X']}");
		assert_quiet(clients[i]);
	}
	assert_contains(web_get(*state, "/status")->body, "\"subscriptions\":1,");
	fclose(clients[0]);
	fclose(clients[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		AT_A_SOURCE(the_handshake_keeps_to_the_rules_of_http),
		AT_A_SOURCE(subscriptions_come_and_go_and_a_refusal_leaves_the_rest),
		AT_A_SOURCE(the_readings_of_one_turn_share_a_message),
		AT_A_SOURCE(a_long_list_is_served_whole_in_short_messages),
		AT_A_SOURCE(a_message_may_come_in_parts_and_a_channel_may_be_long),
		AT_A_SOURCE(a_bad_message_gets_its_cause_and_changes_nothing),
		AT_A_SOURCE(a_long_message_may_have_only_strings_but_they_may_hold_anything),
		AT_A_SOURCE(a_bad_frame_ends_the_connection),
		cmocka_unit_test(a_repository_without_its_source_sends_null_and_then_heartbeats),
		AT_A_SOURCE(a_paced_client_skips_to_the_latest_value),
		cmocka_unit_test(a_token_comes_in_a_message_or_in_the_handshake),
		AT_A_SOURCE(an_observer_is_left_out_of_the_figures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
