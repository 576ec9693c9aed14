#include "net/mqtt/properties.h"

/* The values of the first three forms are their sizes. */
enum form { BYTE = 1, SHORT = 2, LONG = 4, VARINT, TEXT, BINARY, PAIR };

enum { IN_MESSAGE = MQTT_IN_WILL | MQTT_IN_PUBLISH, ANYWHERE = 0xff };

static const struct rule {
	enum form form;
	unsigned places; /* none, if only a server may send it */
	bool is_never_zero;
} rules[MQTT_PROPERTY_COUNT] = {
	[MQTT_PAYLOAD_FORMAT] = {BYTE, IN_MESSAGE, false},
	[MQTT_MESSAGE_EXPIRY] = {LONG, IN_MESSAGE, false},
	[MQTT_CONTENT_TYPE] = {TEXT, IN_MESSAGE, false},
	[MQTT_RESPONSE_TOPIC] = {TEXT, IN_MESSAGE, false},
	[MQTT_CORRELATION_DATA] = {BINARY, IN_MESSAGE, false},
	[MQTT_SUBSCRIPTION_ID] = {VARINT, MQTT_IN_SUBSCRIBE, true},
	[MQTT_SESSION_EXPIRY] = {LONG, MQTT_IN_CONNECT | MQTT_IN_DISCONNECT, false},
	[MQTT_AUTHENTICATION_METHOD] = {TEXT, MQTT_IN_CONNECT, false},
	[MQTT_AUTHENTICATION_DATA] = {BINARY, MQTT_IN_CONNECT, false},
	[MQTT_WANTS_PROBLEMS] = {BYTE, MQTT_IN_CONNECT, false},
	[MQTT_WILL_DELAY] = {LONG, MQTT_IN_WILL, false},
	[MQTT_WANTS_RESPONSE_INFORMATION] = {BYTE, MQTT_IN_CONNECT, false},
	[MQTT_SERVER_REFERENCE] = {TEXT, MQTT_IN_DISCONNECT, false},
	[MQTT_REASON_STRING] = {TEXT, MQTT_IN_PUBREL | MQTT_IN_DISCONNECT, false},
	[MQTT_RECEIVE_MAXIMUM] = {SHORT, MQTT_IN_CONNECT, true},
	[MQTT_TOPIC_ALIAS_MAXIMUM] = {SHORT, MQTT_IN_CONNECT, false},
	[MQTT_TOPIC_ALIAS] = {SHORT, MQTT_IN_PUBLISH, false},
	[MQTT_USER_PROPERTY] = {PAIR, ANYWHERE, false},
	[MQTT_MAXIMUM_PACKET_SIZE] = {LONG, MQTT_IN_CONNECT, true},
	[MQTT_HAS_SHARED_SUBSCRIPTIONS] = {BYTE, 0, false},
};

/* Returns 0 unless the form is a number. */
static uint32_t read_value(struct mqtt_properties *properties, struct mqtt_reader *reader,
                           enum form form)
{
	if (form <= LONG)
		return mqtt_read_number(reader, form);
	if (form == VARINT)
		return mqtt_read_varint(reader);
	struct span first = (form == BINARY ? mqtt_read_binary : mqtt_read_text)(reader);

	if (form == PAIR) {
		struct span second = mqtt_read_text(reader);

		if (span_equals(first, span_of("pace")))
			properties->pace = second;
	}
	return 0;
}

static bool read_property(struct mqtt_properties *properties, struct mqtt_reader *reader,
                          enum mqtt_place place, GError **error)
{
	enum mqtt_property property = mqtt_read_varint(reader);

	if (property >= MQTT_PROPERTY_COUNT || !(rules[property].places & place))
		return mqtt_fail(error, MQTT_MALFORMED, "this packet cannot have the property %#x",
		                 property);
	const struct rule *rule = &rules[property];
	uint32_t number = read_value(properties, reader, rule->form);

	if (!mqtt_reader_check(reader, error))
		return false;
	if (rule->form != PAIR && mqtt_has_property(properties, property))
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "the property %#x comes twice",
		                 property);
	if ((rule->is_never_zero && number == 0) || (rule->form == BYTE && number > 1))
		return mqtt_fail(error, MQTT_PROTOCOL_ERROR, "the property %#x cannot be %u",
		                 property, number);
	properties->present |= UINT64_C(1) << property;
	properties->numbers[property] = number;
	return true;
}

bool mqtt_read_properties(struct mqtt_properties *properties, struct mqtt_reader *reader,
                          enum mqtt_version version, enum mqtt_place place, GError **error)
{
	struct mqtt_reader list = {
		.rest = mqtt_read_bytes(reader, version == MQTT_5 ? mqtt_read_varint(reader) : 0)};

	properties->present = 0;
	properties->pace = span_of("");
	while (list.rest.length > 0)
		if (!read_property(properties, &list, place, error))
			return false;
	return mqtt_reader_check(reader, error);
}

bool mqtt_read_ending(uint8_t *reason, struct mqtt_properties *properties,
                      struct mqtt_reader *reader, enum mqtt_version version, enum mqtt_place place,
                      GError **error)
{
	bool has_reason = version == MQTT_5 && reader->rest.length > 0;

	*reason = has_reason ? (uint8_t)mqtt_read_number(reader, 1) : MQTT_SUCCESS;
	properties->present = 0;
	return (reader->rest.length == 0 ||
	        mqtt_read_properties(properties, reader, version, place, error)) &&
	       mqtt_reader_finish(reader, error);
}

static void append_number(GString *out, size_t number, unsigned size)
{
	while (size-- > 0)
		g_string_append_c(out, (char)(number >> 8 * size));
}

void mqtt_add_number(GString *properties, enum mqtt_property property, uint32_t number)
{
	append_number(properties, property, BYTE);
	append_number(properties, number, rules[property].form);
}

void mqtt_add_text(GString *properties, enum mqtt_property property, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	append_number(properties, property, BYTE);
	append_number(properties, strlen(valid), SHORT);
	g_string_append(properties, valid);
}
