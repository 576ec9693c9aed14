/* WebSocket, with or without the details that nearcast.js asks for. json-c checks the messages. */
#include "formats/json/json.h"
#include "tests/conversation/dialect.h"
#include "tests/http/frames.h"

enum { MOST_CHANNELS = 3 };

/* Bytes that are not UTF-8 end the connection, so most are replaced. */
static json_object *string_from(struct script *script, grammar_rule *rule)
{
	g_autoptr(GString) text = g_string_new(NULL);

	rule(script, text);
	g_autofree char *valid = g_utf8_make_valid(text->str, (gssize)text->len);

	return json_string_of(script_one_in(script, 32) ? (struct span){text->str, text->len}
	                                                : span_of(valid));
}

static json_object *some_channels(struct script *script)
{
	json_object *channels = json_object_new_array();

	for (unsigned count = 1 + script_choose(script, MOST_CHANNELS); count > 0; count--)
		json_object_array_add(channels, string_from(script, script_one_in(script, 4)
		                                                            ? grammar_pattern
		                                                            : grammar_channel));
	return channels;
}

static void append_message(struct script *script, GString *text)
{
	g_autoptr(json_object) message = json_object_new_object();

	if (!script_one_in(script, 4))
		json_object_object_add(message, "token", string_from(script, grammar_token));
	if (script_one_in(script, 4))
		json_object_object_add(
			message, script_word(script, "unsubscribe", "unsubscribe", "token", ""),
			some_channels(script));
	if (!script_one_in(script, 8))
		json_object_object_add(message, "subscribe", some_channels(script));
	g_string_append(text, json_object_to_json_string(message));
}

static void append_odd_frame(struct script *script, GString *out)
{
	static const unsigned firsts[] = {FRAME_FINAL | FRAME_PING, FRAME_FINAL | FRAME_PONG,
	                                  FRAME_FINAL | FRAME_TEXT, FRAME_FINAL | FRAME_CLOSE};
	g_autoptr(GString) payload = g_string_new(NULL);
	unsigned first =
		script_one_in(script, 4) ? script_choose(script, 256) : script_pick(script, firsts);

	(script_one_in(script, 4) ? grammar_junk : grammar_value)(script, payload);
	frame_append(out, first, (struct span){payload->str, payload->len});
}

static void request(struct script *script, GString *out)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned opcode = FRAME_TEXT;
	size_t sent = 0;

	append_message(script, text);
	for (; script_one_in(script, 4); opcode = FRAME_CONTINUATION) {
		size_t part = script_choose(script, MIN(text->len - sent, 256));

		frame_append(out, opcode, (struct span){text->str + sent, part});
		sent += part;
		if (script_one_in(script, 4))
			append_odd_frame(script, out);
	}
	frame_append(out, FRAME_FINAL | opcode, span_of(text->str + sent));
	if (script_one_in(script, 8))
		append_odd_frame(script, out);
}

struct reader {
	struct deliveries *deliveries;
	bool is_upgraded;
	bool is_closed;
};

static void take_message(struct reader *reader, struct span text)
{
	g_autoptr(json_object) message = NULL;

	g_assert(json_read(text, &message, NULL));
	if (json_object_is_type(message, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(message); i++)
			deliveries_add_json(reader->deliveries,
			                    json_object_array_get_idx(message, i));
	} else if (!json_object_object_get(message, "node")) {
		g_assert(json_object_object_get_ex(message, "channel", NULL));
		g_assert(json_object_object_get(message, "error") ||
		         json_object_object_get(message, "unknown"));
	}
}

static void read_frames(void *pointer, GString *input)
{
	struct reader *reader = pointer;
	const char *at = input->str, *end = at + input->len;
	struct span payload;
	unsigned opcode;

	if (!reader->is_upgraded) {
		if (!(at = strstr(at, "\r\n\r\n")))
			return;
		g_assert(g_str_has_prefix(input->str, "HTTP/1.1 101 "));
		at += strlen("\r\n\r\n");
		reader->is_upgraded = true;
	}
	for (size_t size; (size = frame_parse(span_between(at, end), &opcode, &payload));
	     at += size) {
		g_assert(!reader->is_closed);
		reader->is_closed = opcode == FRAME_CLOSE;
		if (opcode == FRAME_TEXT)
			take_message(reader, payload);
	}
	g_string_erase(input, 0, at - input->str);
}

static void *reader_new(struct deliveries *deliveries)
{
	return g_memdup2(&(struct reader){deliveries, false, false}, sizeof(struct reader));
}

static void handshake(struct script *script, GString *out)
{
	g_string_append_printf(
		out, "GET /ws?%s HTTP/1.1\r\nHost: localhost\r\n" FRAMES_HANDSHAKE "\r\n",
		script_word(script, "details=1", "", "details=1&observer=1", "pace=1ms"));
}

static void probe(struct script *script, GString *out)
{
	frame_append(
		out, FRAME_FINAL | FRAME_TEXT,
		span_of("{\"token\":\"" GRAMMAR_TOKEN "\",\"subscribe\":[\"" PROBE_ITEM "\"]}"));
}

const struct dialect websocket_dialect = {
	.name = "WebSocket",
	.port = PORT_HTTP,
	.opening = handshake,
	.request = request,
	.probe = probe,
	.reader_new = reader_new,
	.reader_free = g_free,
	.read = read_frames,
};
