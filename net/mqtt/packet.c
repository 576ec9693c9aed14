#include "net/mqtt/packet.h"

bool mqtt_fail(GError **error, enum mqtt_reason reason, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(MQTT_ERROR, (int)reason, format, arguments));
	va_end(arguments);
	return false;
}

void mqtt_reader_fail(struct mqtt_reader *reader, const char *fault)
{
	if (!reader->fault)
		*reader = (struct mqtt_reader){span_of(""), fault};
}

bool mqtt_reader_check(const struct mqtt_reader *reader, GError **error)
{
	return !reader->fault ||
	       mqtt_fail(error, MQTT_MALFORMED, "a packet is malformed: %s", reader->fault);
}

bool mqtt_reader_finish(struct mqtt_reader *reader, GError **error)
{
	if (reader->rest.length > 0)
		mqtt_reader_fail(reader, "it goes on past its last field");
	return mqtt_reader_check(reader, error);
}

struct span mqtt_read_bytes(struct mqtt_reader *reader, size_t length)
{
	struct span bytes = {reader->rest.bytes, length};

	if (length > reader->rest.length) {
		mqtt_reader_fail(reader, "it ends within a field");
		return reader->rest;
	}
	reader->rest = span_after(reader->rest, length);
	return bytes;
}

uint32_t mqtt_read_number(struct mqtt_reader *reader, size_t size)
{
	struct span bytes = mqtt_read_bytes(reader, size);
	uint32_t number = 0;

	for (size_t i = 0; i < bytes.length; i++)
		number = number << 8 | (uint8_t)bytes.bytes[i];
	return number;
}

uint32_t mqtt_read_varint(struct mqtt_reader *reader)
{
	uint32_t number = 0;

	for (unsigned i = 0; i < MQTT_LONGEST_VARINT; i++) {
		uint32_t byte = mqtt_read_number(reader, 1);

		number |= (byte & 0x7f) << 7 * i;
		if (byte < 0x80)
			return reader->fault ? 0 : number;
	}
	mqtt_reader_fail(reader, "a length has more than four bytes");
	return 0;
}

uint16_t mqtt_read_packet_id(struct mqtt_reader *reader)
{
	uint16_t packet_id = (uint16_t)mqtt_read_number(reader, 2);

	if (packet_id == 0)
		mqtt_reader_fail(reader, "its packet identifier is 0");
	return packet_id;
}

struct span mqtt_read_binary(struct mqtt_reader *reader)
{
	return mqtt_read_bytes(reader, mqtt_read_number(reader, 2));
}

struct span mqtt_read_text(struct mqtt_reader *reader)
{
	struct span text = mqtt_read_binary(reader);

	if (g_utf8_validate_len(text.bytes, text.length, NULL))
		return text;
	mqtt_reader_fail(reader, "a text is not UTF-8, or has a NUL");
	return reader->rest;
}

bool mqtt_packet_open(struct mqtt_packet *packet, struct span input)
{
	struct mqtt_reader *body = &packet->body;

	*body = (struct mqtt_reader){.rest = input};
	packet->first = (uint8_t)mqtt_read_number(body, 1);
	size_t length = mqtt_read_varint(body);

	packet->size = input.length - body->rest.length + length;
	body->rest.length = MIN(body->rest.length, length);
	return !body->fault || input.length >= MQTT_LONGEST_HEADER;
}
