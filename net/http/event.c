#include "net/http/event.h"

#include "base/digit_text.h"

#define WRITE(out, literal) \
	((char *)memcpy(out, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

enum { TIME_MAX_LENGTH = sizeof("9223372036.") + WORD_DIGITS, TIME_PLACES = 6 };

/* A name has no control character, so only quotes and backslashes need escaping. */
char *http_event_write_name(char *out, struct span name)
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
	uint64_t positive = (uint64_t)MAX(time, 0);

	out = digit_text_put(out, positive / SECOND);
	*out = '.';
	return digit_word_put(out + 1, digit_word(positive % SECOND / MICROSECOND), TIME_PLACES);
}

size_t http_event_size_bound(struct span item, const struct reading *reading, struct span channel)
{
	return sizeof("{'item':'','value':,'time':,'channel':''}") +
	       value_json_size(&reading->value) + TIME_MAX_LENGTH +
	       2 * (item.length + channel.length);
}

char *http_event_write(char *out, struct span item, const struct reading *reading,
                       struct span channel)
{
	out = http_event_write_name(WRITE(out, "{\"item\":"), item);
	out = value_write_json(&reading->value, WRITE(out, ",\"value\":"));
	out = write_seconds(WRITE(out, ",\"time\":"), reading->time);
	if (channel.length)
		out = http_event_write_name(WRITE(out, ",\"channel\":"), channel);
	return WRITE(out, "}");
}

void http_event_append(GString *text, struct span item, const struct reading *reading)
{
	const struct span no_channel = {0};
	size_t start = text->len;

	g_string_set_size(text, start + http_event_size_bound(item, reading, no_channel));
	const char *end = http_event_write(text->str + start, item, reading, no_channel);

	g_string_truncate(text, (size_t)(end - text->str));
}
