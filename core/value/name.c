#include "core/value/name.h"

static bool has_control(struct span name)
{
	for (const char *at = name.bytes; at < name.bytes + name.length; at = g_utf8_next_char(at))
		if (g_unichar_iscntrl(g_utf8_get_char(at)))
			return true;
	return false;
}

static bool is_printable_ascii(struct span name)
{
	for (size_t i = 0; i < name.length; i++)
		if (name.bytes[i] < ' ' || name.bytes[i] > '~')
			return false;
	return true;
}

bool name_check(struct span name, GError **error)
{
	size_t limit = name_is_expression(name) ? EXPRESSION_MAX_LENGTH : NAME_MAX_LENGTH;

	if (name.length == 0)
		return error_set(error, "the name is empty");
	if (name.length > limit)
		return error_set(error, "the name %s has %zu bytes, and the limit is %zu",
		                 quote_span(name).text, name.length, limit);
	if (is_printable_ascii(name))
		return true;
	bool has_nul = memchr(name.bytes, '\0', name.length);

	if (!has_nul && !g_utf8_validate_len(name.bytes, name.length, NULL))
		return error_set(error, "the name %s is not UTF-8", quote_span(name).text);
	if (has_nul || has_control(name))
		return error_set(error, "the name %s has a control character",
		                 quote_span(name).text);
	return true;
}
