#include "tests/conversation/dialect.h"

#include "core/value/tuple.h"

const struct dialect *const dialects[] = {&resp2_dialect,     &resp3_dialect, &http_dialect,
                                          &websocket_dialect, &mqtt3_dialect, &mqtt5_dialect};

void deliveries_add(struct deliveries *deliveries, struct span channel, struct span value)
{
	struct value parsed = {0};

	g_assert(value.length == 0 || value_parse_any(&parsed, value));
	if (parsed.kind != VALUE_ABSENT && parsed.kind != VALUE_TUPLE)
		deliveries->latest = parsed;
	value_clear(&parsed);
	deliveries->count++;
	deliveries->longest_channel = MAX(deliveries->longest_channel, channel.length);
}

void deliveries_add_json(struct deliveries *deliveries, json_object *reading)
{
	json_object *channel = json_object_object_get(reading, "channel");
	json_object *value = json_object_object_get(reading, "value");

	g_assert(channel && json_object_object_get(reading, "item"));
	g_assert(json_object_is_type(json_object_object_get(reading, "time"), json_type_double));
	g_assert(!json_object_is_type(value, json_type_string));
	/* JSON's form of a value, with a 0 before the point, may be too long to parse as one. */
	const char *digits =
		value ? json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN) : "NaN";

	deliveries_add(
		deliveries, span_of(json_object_get_string(channel)),
		(struct span){digits, strlen(digits) <= VALUE_MAX_LENGTH ? strlen(digits) : 0});
}
