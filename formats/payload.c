#include "formats/payload.h"

#include "common/text.h"
#include "formats/json/json.h"
#include "formats/number.h"

static bool is_word(struct span text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!g_ascii_isalpha(text.bytes[i]))
			return false;
	return true;
}

static bool has_decimal_comma(struct span text)
{
	const char *comma = memchr(text.bytes, ',', text.length);

	return comma && text_is_digits(span_between(text.bytes + (text.bytes[0] == '-'), comma)) &&
	       text_is_digits(span_between(comma + 1, text.bytes + text.length));
}

/* Stricter than number_require(): from a device, "255,128,255" is a colour, and "(3)" is not -3. */
static bool read_plain(struct value *value, struct span text, GError **error)
{
	text = text_trim(text);
	if (value_parse(value, text.bytes, text.length, NULL))
		return true;
	if (is_word(text) || has_decimal_comma(text))
		return number_require(value, text, DECIMAL_UNKNOWN, error);
	*value = value_nan;
	return error_set(error, "%s is not a number", quote_span(text).text);
}

static void read_fields(struct span topic, struct span payload, const char *const *fields,
                        payload_visitor *visit, void *context)
{
	g_autoptr(GString) item = g_string_new_len(topic.bytes, (gssize)topic.length);
	g_autoptr(json_object) document = NULL;
	g_autoptr(GError) unreadable = NULL;

	json_read(payload, &document, &unreadable);
	for (const char *const *field = fields; *field; field++) {
		g_autoptr(GError) fault = unreadable ? g_error_copy(unreadable) : NULL;
		struct value value = value_nan;
		json_object *found;

		if (!fault && json_pick(document, *field, &found, &fault))
			read_plain(&value, json_text(found), &fault);
		if (fields[1])
			g_string_append_printf(g_string_truncate(item, topic.length), ".%s",
			                       *field);
		visit(context, (struct span){item->str, item->len}, &value,
		      fault ? fault->message : NULL);
	}
}

void payload_read(struct span topic, struct span payload, const char *const *fields,
                  payload_visitor *visit, void *context)
{
	g_autoptr(GError) fault = NULL;
	struct value value;

	if (fields[0]) {
		read_fields(topic, payload, fields, visit, context);
		return;
	}
	if (!read_plain(&value, payload, &fault) && payload.length > 0 && payload.bytes[0] == '{')
		g_prefix_error(&fault, "JSON needs --field: ");
	visit(context, topic, &value, fault ? fault->message : NULL);
}
