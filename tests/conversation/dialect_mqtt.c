/* MQTT 3.1.1 and 5. */
#include "tests/conversation/dialect.h"
#include "tests/mqtt/coding.h"

static void encode_rule(struct script *script, GString *out, grammar_rule *rule)
{
	g_autoptr(GString) text = g_string_new(NULL);

	rule(script, text);
	encode_text(out, (struct span){text->str, text->len});
}

static void topic(struct script *script, GString *out)
{
	grammar_item(script, out);
	if (script_one_in(script, 4))
		g_string_append(out, script_word(script, "/LWT", "/status", "/x", ".a"));
}

static void payload(struct script *script, GString *out)
{
	if (script_one_in(script, 3))
		g_string_append(out,
		                script_word(script, "offline", "ON", "", "{\"a\":1,\"b\":[2,null]}",
		                            "[1,2]", "{\"a\":", "{\"state\":\"online\"}"));
	else
		grammar_value(script, out);
}

/* What another protocol writes as NAME@TOLERANCE. */
static void append_channel(struct script *script, GString *out)
{
	g_autoptr(GString) channel = g_string_new(NULL);

	grammar_channel(script, channel);
	char *at = strrchr(channel->str, '@');

	if (at) {
		g_string_append_printf(out, "$within/%s/", at + 1);
		g_string_truncate(channel, at - channel->str);
	}
	g_string_replace(channel, "+", "%2B", 0);
	g_string_append_len(out, channel->str, (gssize)channel->len);
}

static void filter(struct script *script, GString *out)
{
	if (script_one_in(script, 8))
		g_string_append(out, script_word(script, "$unknown/", "$share/g/", "$within/1%/",
		                                 "$within/0/"));
	if (script_one_in(script, 2))
		g_string_append(out,
		                script_word(script, "#", "+", "room/#", "+/+", "+/#", "A/#", "#/"));
	else
		append_channel(script, out);
}

/* `usual` is one that the packet may have. Before MQTT 5 there are none. */
static void append_properties(struct script *script, GString *body, int version, struct span usual)
{
	g_autoptr(GString) properties = g_string_new(NULL);

	if (version < 5)
		return;
	if (script_one_in(script, 4))
		g_string_append_len(properties, usual.bytes, (gssize)usual.length);
	if (script_one_in(script, 32))
		grammar_junk(script, properties);
	g_string_append_len(g_string_append_c(body, properties->len), properties->str,
	                    (gssize)properties->len);
}

#define BYTES(literal) ((struct span){literal, sizeof(literal) - 1})

static void greet(struct script *script, GString *out, int version)
{
	g_autoptr(GString) body = g_string_new(NULL);
	bool has_will = script_one_in(script, 3);

	encode_text(body, span_of("MQTT"));
	g_string_append_c(body, version | (script_one_in(script, 4) ? 0x80 : 0));
	g_string_append_c(body, has_will ? 0xc6 : 0xc2);
	encode_short(body, 0);
	append_properties(script, body, version,
	                  script_one_in(script, 2) ? BYTES("\x27\0\0\0\x20")
	                                           : BYTES("\x26\0\4pace\0\0031ms"));
	encode_text(body, span_of(script_word(script, "", "", "one", "two")));
	if (has_will) {
		append_properties(script, body, version, BYTES("\x18\0\0\0\1"));
		encode_rule(script, body, topic);
		encode_rule(script, body, payload);
	}
	encode_text(body, span_of("user"));
	encode_rule(script, body, grammar_token);
	encode_packet(out, 0x10, body);
}

/* Each of these makes a body, and returns the packet's first byte. */
typedef int packet_rule(struct script *script, GString *body, int version);

static int publish(struct script *script, GString *body, int version)
{
	int qos = (int)script_choose(script, 3);

	encode_rule(script, body, topic);
	if (qos > 0)
		encode_short(body, 1 + script_choose(script, 3));
	append_properties(script, body, version, BYTES("\1\1"));
	payload(script, body);
	return 0x30 | qos << 1 | script_one_in(script, 2);
}

static int subscribe(struct script *script, GString *body, int version)
{
	static const uint8_t options[] = {0, 1, 2, 0x04, 0x08, 0x0c, 0x10, 0x2c};

	encode_short(body, 1);
	append_properties(script, body, version, BYTES("\x0b\7"));
	do {
		encode_rule(script, body, filter);
		g_string_append_c(
			body, options[script_choose(script, version < 5 ? 3 : sizeof(options))]);
	} while (script_one_in(script, 3));
	return 0x82;
}

static int unsubscribe(struct script *script, GString *body, int version)
{
	encode_short(body, 1);
	append_properties(script, body, version, span_of(""));
	encode_rule(script, body, filter);
	return 0xa2;
}

static int release(struct script *script, GString *body, int version)
{
	encode_short(body, 1 + script_choose(script, 3));
	return 0x62;
}

static int ping_or_disconnect(struct script *script, GString *body, int version)
{
	if (version == 5 && script_one_in(script, 4))
		g_string_append_c(body, 0x04);
	return body->len > 0 || script_one_in(script, 2) ? 0xe0 : 0xc0;
}

static void request(struct script *script, GString *out, int version)
{
	static packet_rule *const rules[] = {subscribe,   subscribe, subscribe,
	                                     publish,     publish,   publish,
	                                     unsubscribe, release,   ping_or_disconnect};
	g_autoptr(GString) body = g_string_new(NULL);

	encode_packet(out, script_pick(script, rules)(script, body, version), body);
}

struct reader {
	struct deliveries *deliveries;
	bool is_connected;
	bool has_properties;
};

static void *reader_new(struct deliveries *deliveries)
{
	return g_memdup2(&(struct reader){.deliveries = deliveries}, sizeof(struct reader));
}

static void read_packet(struct reader *reader, size_t first, struct span body)
{
	g_assert((first == 0x20) != reader->is_connected);
	if (first == 0x20) {
		reader->is_connected = true;
		reader->has_properties = body.length > 2;
	} else if (first >> 1 == 0x30 >> 1) {
		struct decoded_message message = decode_message(body, reader->has_properties);

		if (!span_starts_with(message.topic, span_of("$unknown/")))
			deliveries_add(reader->deliveries, message.topic, message.payload);
	} else {
		g_assert(memchr("\x40\x50\x70\x90\xb0\xd0\xe0", first, 6 + reader->has_properties));
	}
}

static bool has_header(struct span input)
{
	for (size_t i = 1; i < input.length; i++)
		if (!(input.bytes[i] & 0x80))
			return true;
	return false;
}

static void read_packets(void *reader, GString *input)
{
	struct span left = {input->str, input->len};

	for (struct span rest = left; has_header(rest); left = rest) {
		size_t first = decode_byte(&rest), length = decode_varint(&rest);

		if (length > rest.length)
			break;
		read_packet(reader, first, decode_bytes(&rest, length));
	}
	g_string_erase(input, 0, left.bytes - input->str);
}

static void greet_3(struct script *script, GString *out)
{
	greet(script, out, 4);
}

static void greet_5(struct script *script, GString *out)
{
	greet(script, out, 5);
}

static void request_3(struct script *script, GString *out)
{
	request(script, out, 4);
}

static void request_5(struct script *script, GString *out)
{
	request(script, out, 5);
}

static void probe_3(struct script *script, GString *out)
{
	struct span packet = BYTES("\x82\x0a\0\1\0\5" PROBE_ITEM "\0");

	g_string_append_len(out, packet.bytes, (gssize)packet.length);
}

static void probe_5(struct script *script, GString *out)
{
	struct span packet = BYTES("\x82\x0b\0\1\0\0\5" PROBE_ITEM "\0");

	g_string_append_len(out, packet.bytes, (gssize)packet.length);
}

const struct dialect mqtt3_dialect = {
	.name = "MQTT 3.1.1",
	.port = PORT_MQTT,
	.opening = greet_3,
	.request = request_3,
	.probe = probe_3,
	.reader_new = reader_new,
	.reader_free = g_free,
	.read = read_packets,
};

const struct dialect mqtt5_dialect = {
	.name = "MQTT 5",
	.port = PORT_MQTT,
	.opening = greet_5,
	.request = request_5,
	.probe = probe_5,
	.reader_new = reader_new,
	.reader_free = g_free,
	.read = read_packets,
};
