/* MQTT 3.1.1 at QoS 0, in packets short enough for a length of one byte. */
#include "bench/nodes/protocol.h"

enum { PUBLISH = 0x30, SUBSCRIBE = 0x82, SUBACK = 0x90 };

static void append_header(GString *out, int type, size_t length)
{
	g_string_append_c(out, (char)type);
	g_string_append_c(out, (char)length);
}

static void append_string(GString *out, struct span text)
{
	g_string_append_c(out, 0);
	g_string_append_c(out, (char)text.length);
	g_string_append_len(out, text.bytes, (gssize)text.length);
}

/* A clean session with a keep-alive of ten minutes, and an id of the server's choosing. */
static void mqtt_greet(GString *out)
{
	static const char connect[] = "\x10\x0c\0\4MQTT\4\2\x02\x58\0\0";

	g_string_append_len(out, connect, sizeof(connect) - 1);
}

/* NAME@TOLERANCE, which only nearcast is asked for, becomes a filter. */
static bool mqtt_subscribe(GString *out, const char *channel)
{
	static const char packet_id[] = {0, 1}, quality = 0;
	const char *at = strchr(channel, '@');
	g_autofree char *filter =
		at ? g_strdup_printf("$within/%s/%.*s", at + 1, (int)(at - channel), channel)
		   : g_strdup(channel);

	append_header(out, SUBSCRIBE, sizeof(packet_id) + 2 + strlen(filter) + sizeof(quality));
	g_string_append_len(out, packet_id, sizeof(packet_id));
	append_string(out, span_of(filter));
	g_string_append_c(out, quality);
	return true;
}

static void mqtt_publish(GString *out, struct span item, struct span value)
{
	append_header(out, PUBLISH, 2 + item.length + value.length);
	append_string(out, item);
	g_string_append_len(out, value.bytes, (gssize)value.length);
}

static const char *mqtt_read(const char *start, const char *end, struct frame *frame)
{
	const uint8_t *bytes = (const uint8_t *)start;
	const char *next = start + 2 + bytes[1];

	if (next > end)
		return NULL;
	if (bytes[0] == PUBLISH) {
		const char *topic = start + 4, *payload = topic + bytes[3];

		if (*topic == '$')
			topic = (const char *)memrchr(topic, '/', bytes[3]) + 1;
		*frame = (struct frame){FRAME_MESSAGE, topic, {payload, (size_t)(next - payload)}};
	} else if (next[-1] != 0) {
		*frame = (struct frame){.kind = FRAME_ERROR, .payload = span_of("refused")};
	} else {
		frame->kind = bytes[0] == SUBACK ? FRAME_ACKNOWLEDGEMENT : FRAME_OTHER;
	}
	return next;
}

const struct protocol mqtt_protocol = {mqtt_greet, mqtt_subscribe, mqtt_publish, mqtt_read};
