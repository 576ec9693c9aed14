#include "formats/json/json.h"

#include "common/text.h"

enum {
	LONGEST_VALUE = 64 << 20,
	SAFE_DIGITS = 18, /* json-c clamps whole numbers to 64 bits */
};

struct json_stream {
	json_tokener *tokener;
	size_t length; /* of the value so far */
	size_t digits; /* of the whole number that the text ends in */
	bool is_past_whole_part;
	bool is_in_string;
	bool is_escaped;
};

struct json_stream *json_stream_new(void)
{
	struct json_stream *stream = g_new0(struct json_stream, 1);

	stream->tokener = json_tokener_new_ex(JSON_MOST_NESTING);
	return stream;
}

void json_stream_free(struct json_stream *stream)
{
	json_tokener_free(stream->tokener);
	g_free(stream);
}

/* Whether this character comes right after a whole number that json-c would clamp. */
static bool ends_long_integer(struct json_stream *stream, char character)
{
	if (stream->is_in_string) {
		stream->is_in_string = stream->is_escaped || character != '"';
		stream->is_escaped = !stream->is_escaped && character == '\\';
		return false;
	}
	if (g_ascii_isdigit(character)) {
		stream->digits += !stream->is_past_whole_part;
		return false;
	}
	bool continues = character == '.' || character == 'e' || character == 'E';
	bool is_long = stream->digits > SAFE_DIGITS && !continues;

	stream->is_past_whole_part =
		continues || (stream->is_past_whole_part && (character == '-' || character == '+'));
	stream->digits = 0;
	stream->is_in_string = character == '"' && !is_long;
	return is_long;
}

/*
 * json-c keeps the digits of a number only if it has a point. So a point is added after a long
 * integer, and json_text() removes it. Returns how much text can be parsed before that place.
 */
static size_t safe_length(struct json_stream *stream, struct span text, bool *needs_point)
{
	for (size_t i = 0; i < text.length; i++) {
		*needs_point = ends_long_integer(stream, text.bytes[i]);
		if (*needs_point)
			return i;
		/* Stop where a value may end, or the text after it would be scanned twice. */
		if (!stream->is_in_string && (text.bytes[i] == '}' || text.bytes[i] == ']'))
			return i + 1;
	}
	return text.length;
}

static enum json_step parse_piece(struct json_stream *stream, struct span piece,
                                  json_object **value, GError **error)
{
	stream->length += piece.length;
	if (stream->length > LONGEST_VALUE) {
		error_set(error,
		          "one JSON value is larger than the limit of %d MiB; use JSON Lines",
		          LONGEST_VALUE >> 20);
		return JSON_FAILED;
	}
	*value = json_tokener_parse_ex(stream->tokener, piece.bytes, (int)piece.length);
	enum json_tokener_error result = json_tokener_get_error(stream->tokener);

	if (result == json_tokener_continue)
		return JSON_NEEDS_MORE;
	if (result == json_tokener_success)
		return JSON_HAS_VALUE;
	error_set(error, "this is not JSON: %s", json_tokener_error_desc(result));
	return JSON_FAILED;
}

enum json_step json_stream_parse(struct json_stream *stream, struct span *rest, json_object **value,
                                 GError **error)
{
	enum json_step step = JSON_NEEDS_MORE;

	while (step == JSON_NEEDS_MORE && rest->length > 0) {
		bool needs_point = false;
		struct span piece = {rest->bytes, safe_length(stream, *rest, &needs_point)};

		step = parse_piece(stream, piece, value, error);
		size_t taken = step == JSON_NEEDS_MORE
		                       ? piece.length
		                       : json_tokener_get_parse_end(stream->tokener);

		*rest = (struct span){rest->bytes + taken, rest->length - taken};
		if (step == JSON_NEEDS_MORE && needs_point)
			step = parse_piece(stream, span_of("."), value, error);
	}
	if (step == JSON_HAS_VALUE)
		*stream = (struct json_stream){.tokener = stream->tokener};
	return step;
}

/* Making a parser takes a third as long as reading a short message, so each thread keeps one. */
static GPrivate spare_stream = G_PRIVATE_INIT((GDestroyNotify)json_stream_free);

bool json_read(struct span text, json_object **document, GError **error)
{
	struct json_stream *stream = g_private_get(&spare_stream);
	struct span ending = span_of(" "); /* shows that a bare number is complete */
	json_object *value = NULL;

	if (!stream)
		g_private_set(&spare_stream, stream = json_stream_new());
	enum json_step step = json_stream_parse(stream, &text, &value, error);

	if (step == JSON_NEEDS_MORE)
		step = json_stream_parse(stream, &ending, &value, error);
	/* Only after a whole value is the parser as good as new. */
	if (step != JSON_HAS_VALUE)
		g_private_replace(&spare_stream, NULL);
	if (step == JSON_HAS_VALUE && text_trim(text).length == 0) {
		*document = value;
		return true;
	}
	json_object_put(value);
	if (step != JSON_FAILED)
		error_set(error, "this is not JSON: %s",
		          step == JSON_NEEDS_MORE ? "it ends too soon" : "text follows the value");
	return false;
}

struct span json_text(json_object *value)
{
	if (!value)
		return span_of("");
	if (json_object_is_type(value, json_type_string))
		return (struct span){json_object_get_string(value),
		                     (size_t)json_object_get_string_len(value)};
	const char *written = json_object_is_type(value, json_type_double)
	                              ? json_object_get_userdata(value)
	                              : NULL;
	struct span text = span_of(written ? written : json_object_get_string(value));

	text.length -= written && g_str_has_suffix(written, ".");
	return text;
}

size_t json_count(json_object *object, const char *key)
{
	json_object *array = json_object_object_get(object, key);

	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_element(json_object *object, const char *key, size_t index)
{
	return index < json_count(object, key)
	               ? json_object_array_get_idx(json_object_object_get(object, key), index)
	               : NULL;
}

const char *json_element_text(json_object *object, const char *key, size_t index)
{
	const char *text = json_object_get_string(json_element(object, key, index));

	return text ? text : "";
}
