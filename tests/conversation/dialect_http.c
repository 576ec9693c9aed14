/* HTTP, with Server-Sent Events. llhttp checks the replies, and json-c the events. */
#include "tests/conversation/dialect.h"

#include <json-c/json.h>
#include <llhttp.h>

enum { MOST_PARAMETERS = 4, MOST_LINES = 4 };

/* Spaces become a plus where one is allowed, or the longest channels would not fit in a URL. */
static void append_escaped(struct script *script, GString *out, grammar_rule *rule, bool in_query)
{
	g_autoptr(GString) text = g_string_new(NULL);

	rule(script, text);
	for (size_t i = 0; i < text->len; i++) {
		unsigned char byte = (unsigned char)text->str[i];

		if (byte == ' ' && in_query)
			g_string_append_c(out, '+');
		else if (byte <= ' ' || strchr("%&+=?#\x7f", byte))
			g_string_append_printf(out, "%%%02x", byte);
		else
			g_string_append_c(out, (char)byte);
	}
}

static void append_query(struct script *script, GString *out)
{
	static const struct {
		const char *name;
		grammar_rule *value;
	} parameters[] = {
		{"item=", grammar_channel},       {"item=", grammar_channel},
		{"item=", grammar_pattern},       {"pattern=", grammar_pattern},
		{"search=", grammar_item},        {"limit=", grammar_value},
		{"access_token=", grammar_token}, {"pace=", grammar_pace},
	};

	g_string_append_c(out, '?');
	for (unsigned count = 1 + script_choose(script, MOST_PARAMETERS); count > 0; count--) {
		unsigned chosen = script_choose(script, G_N_ELEMENTS(parameters));

		append_escaped(script, g_string_append(out, parameters[chosen].name),
		               parameters[chosen].value, true);
		g_string_append_c(out, '&');
	}
}

static void append_version_and_headers(struct script *script, GString *out)
{
	g_string_append(out, script_one_in(script, 8) ? " HTTP/1.0\r\n" : " HTTP/1.1\r\n");
	if (!script_one_in(script, 16))
		g_string_append(out, "Host: localhost\r\n");
	if (!script_one_in(script, 4)) {
		grammar_token(script, g_string_append(out, "Authorization: Bearer "));
		g_string_append(out, "\r\n");
	}
	if (script_one_in(script, 4)) {
		g_string_append(out,
		                script_word(script, "Origin: http://localhost",
		                            "Origin: ", "Host: ", "Expect: 100-continue",
		                            "Cookie: ", "Connection: close", "Upgrade: websocket"));
		if (script_one_in(script, 2))
			grammar_text(script, out);
		g_string_append(out, "\r\n");
	}
}

static void append_write(struct script *script, GString *out)
{
	g_autoptr(GString) body = g_string_new(NULL);

	if (script_one_in(script, 4)) {
		g_string_append(out, "POST /items");
		for (unsigned count = script_choose(script, MOST_LINES); count > 0; count--) {
			grammar_item(script, body);
			grammar_value(script, g_string_append_c(body, ' '));
			g_string_append_c(body, '\n');
		}
	} else {
		g_string_append(out, script_one_in(script, 4) ? "DELETE /items/" : "PUT /items/");
		append_escaped(script, out, grammar_item, false);
		grammar_value(script, body);
	}
	if (script_one_in(script, 4))
		append_escaped(script, g_string_append(out, "?at="), grammar_value, true);
	append_version_and_headers(script, out);
	if (script_one_in(script, 4))
		g_string_append_printf(out,
		                       "Transfer-Encoding: chunked\r\n\r\n%zx\r\n%s\r\n0\r\n\r\n",
		                       body->len, body->str);
	else
		g_string_append_printf(out, "Content-Length: %zu\r\n\r\n%s", body->len, body->str);
}

static void request(struct script *script, GString *out)
{
	if (script_one_in(script, 4)) {
		append_write(script, out);
		return;
	}
	/* One bad parameter fails a whole stream, so few random ones lead to deliveries. */
	if (script_one_in(script, 4)) {
		g_string_append(out, "GET /stream?item=*&item=A");
		append_version_and_headers(script, out);
		g_string_append(out, "\r\n");
		return;
	}
	const char *method = script_one_in(script, 8)
	                             ? script_word(script, "HEAD ", "OPTIONS ", "POST ")
	                             : "GET ";

	g_string_append(out, method);
	if (script_one_in(script, 3)) {
		append_escaped(script, g_string_append(out, "/items/"), grammar_channel, false);
	} else {
		g_string_append(out, script_one_in(script, 3)
		                             ? script_word(script, "/items", "/status", "/metrics",
		                                           "/metrics", "/ws", "/healthz", "/",
		                                           "/nowhere", "*")
		                             : "/stream");
		append_query(script, out);
	}
	append_version_and_headers(script, out);
	/* The reader cannot tell which reply is to a HEAD and has no body, so none may follow. */
	g_string_append(out, strcmp(method, "HEAD ") == 0 ? "Connection: close\r\n\r\n" : "\r\n");
}

struct reader {
	llhttp_t parser;
	struct deliveries *deliveries;
	GString *body;
};

static void take_event(struct deliveries *deliveries, const char *json)
{
	json_object *event = json_tokener_parse(json);

	g_assert(g_utf8_validate(json, -1, NULL));
	deliveries_add_json(deliveries, event);
	json_object_put(event);
}

static int take_body(llhttp_t *parser, const char *bytes, size_t length)
{
	struct reader *reader = parser->data;
	GString *body = g_string_append_len(reader->body, bytes, (gssize)length);
	char *at = body->str;

	if (parser->flags & F_CONTENT_LENGTH) {
		g_string_truncate(body, 0);
		return 0;
	}
	for (char *end; (end = strstr(at, "\n\n")); at = end + 2) {
		*end = '\0';
		if (g_str_has_prefix(at, "data: "))
			take_event(reader->deliveries, at + strlen("data: "));
		else
			g_assert(g_str_has_prefix(at, "retry: ") || g_str_has_prefix(at, ": "));
	}
	g_string_erase(body, 0, at - body->str);
	return 0;
}

static void *reader_new(struct deliveries *deliveries)
{
	static const llhttp_settings_t callbacks = {.on_body = take_body};
	struct reader *reader = g_new(struct reader, 1);

	llhttp_init(&reader->parser, HTTP_RESPONSE, &callbacks);
	reader->parser.data = reader;
	reader->deliveries = deliveries;
	reader->body = g_string_new(NULL);
	return reader;
}

static void reader_free(void *pointer)
{
	struct reader *reader = pointer;

	g_string_free(reader->body, true);
	g_free(reader);
}

static void read_replies(void *pointer, GString *input)
{
	struct reader *reader = pointer;

	if (llhttp_execute(&reader->parser, input->str, input->len) != HPE_OK)
		g_error("a reply is malformed: %s", llhttp_get_error_reason(&reader->parser));
	g_string_truncate(input, 0);
}

static void probe(struct script *script, GString *out)
{
	g_string_append(out, "GET /stream?item=" PROBE_ITEM "&access_token=" GRAMMAR_TOKEN
	                     " HTTP/1.1\r\nHost: localhost\r\n\r\n");
}

const struct dialect http_dialect = {
	.name = "HTTP",
	.port = PORT_HTTP,
	.request = request,
	.probe = probe,
	.reader_new = reader_new,
	.reader_free = reader_free,
	.read = read_replies,
};
