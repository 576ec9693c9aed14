#include "net/http/event.h"

#define WRITE(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

enum { TIME_MAX_LENGTH = sizeof("18446744073709.551615") - 1, TIME_PLACES = 6 };

/* A name has no control character, so only quotes and backslashes need escaping. */
static char *write_name(char *out, struct span name)
{
	*out++ = '"';
	for (size_t i = 0; i < name.length; i++) {
		if (name.bytes[i] == '"' || name.bytes[i] == '\\')
			*out++ = '\\';
		*out++ = name.bytes[i];
	}
	*out++ = '"';
	return out;
}

static char *write_seconds(char *out, nanos time)
{
	char text[TIME_MAX_LENGTH];
	char *end = text + sizeof(text);
	char *start = end;
	uint64_t rest = (uint64_t)MAX(time, 0) / MICROSECOND;

	for (int place = 0; rest || place <= TIME_PLACES; place++, rest /= 10) {
		if (place == TIME_PLACES)
			*--start = '.';
		*--start = (char)('0' + rest % 10);
	}
	return mempcpy(out, start, (size_t)(end - start));
}

size_t http_event_size_bound(struct span item, struct span channel)
{
	return sizeof("{'item':'','value':,'time':,'channel':''}") + VALUE_MAX_JSON_LENGTH +
	       TIME_MAX_LENGTH + 2 * (item.length + channel.length);
}

char *http_event_write(char *out, struct span item, const struct reading *reading,
                       struct span channel)
{
	out = write_name(WRITE(out, "{\"item\":"), item);
	out = value_write_json(&reading->value, WRITE(out, ",\"value\":"));
	out = write_seconds(WRITE(out, ",\"time\":"), reading->time);
	if (channel.length)
		out = write_name(WRITE(out, ",\"channel\":"), channel);
	return WRITE(out, "}");
}

void http_event_append(GString *text, struct span item, const struct reading *reading)
{
	const struct span no_channel = {0};
	size_t start = text->len;

	g_string_set_size(text, start + http_event_size_bound(item, no_channel));
	const char *end = http_event_write(text->str + start, item, reading, no_channel);

	g_string_truncate(text, (size_t)(end - text->str));
}
