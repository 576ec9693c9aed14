#include "common/error.h"

#include <stdio.h>
#include <string.h>

bool error_set(GError **error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return false;
	va_start(arguments, format);
	g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("nearcast"), 0,
	                                            format, arguments));
	va_end(arguments);
	return false;
}

struct quoted quote_bytes(const char *bytes, size_t length)
{
	struct quoted quoted = {"\""};
	const char *full = quoted.text + sizeof(quoted.text) - sizeof("\\xff...\"");
	const char *end = bytes + length;
	char *out = quoted.text + 1;

	while (bytes < end && out < full) {
		gunichar character = g_utf8_get_char_validated(bytes, end - bytes);

		if (g_unichar_validate(character) && g_unichar_isprint(character)) {
			out += g_unichar_to_utf8(character, out);
			bytes = g_utf8_next_char(bytes);
		} else {
			out += g_snprintf(out, sizeof("\\xff"), "\\x%02x", (unsigned char)*bytes++);
		}
	}
	g_stpcpy(out, bytes < end ? "...\"" : "\"");
	return quoted;
}

struct quoted quote(const char *text)
{
	return quote_bytes(text, strlen(text));
}
