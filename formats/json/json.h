/* JSON from elsewhere, with the digits of its numbers intact. */
#pragma once

#include "core/value/name.h"

#include <json.h>

enum { JSON_MOST_NESTING = 64 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

static inline bool json_is_container(const json_object *value)
{
	return json_object_is_type(value, json_type_object) ||
	       json_object_is_type(value, json_type_array);
}

/* Reads one whole document. JSON's null is a NULL *document. */
bool json_read(struct span text, json_object **document, GError **error);

/*
 * A string's content, any other value as it was written, and nothing for null: what
 * number_read() takes. Borrowed from the value.
 */
struct span json_text(json_object *value);

/* The length of the array under the key, or 0 if there is none. */
size_t json_count(json_object *object, const char *key);
/* One of its elements, or NULL. */
json_object *json_element(json_object *object, const char *key, size_t index);
/* The same as a text, which is empty if there is none. */
const char *json_element_text(json_object *object, const char *key, size_t index);

static inline void json_put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

static inline void json_put_count(json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

static inline void json_put_flag(json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

/* It is written by the format, such as "%.3g". */
static inline void json_put_number(json_object *object, const char *key, const char *format,
                                   double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof(text), format, number);
	json_object_object_add(object, key, json_object_new_double_s(number, text));
}

/* Adds an empty object to the array, which owns it. */
static inline json_object *json_add_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

/* Reads values that follow one another, as in JSON Lines, from text that comes in pieces. */
struct json_stream;

struct json_stream *json_stream_new(void);
void json_stream_free(struct json_stream *stream);

enum json_step { JSON_FAILED, JSON_NEEDS_MORE, JSON_HAS_VALUE };

/* Takes text from the front of `rest`, up to the end of a value, which the caller then owns. */
enum json_step json_stream_parse(struct json_stream *stream, struct span *rest, json_object **value,
                                 GError **error);

/* The caller frees it. */
static inline json_object *json_string_of(struct span text)
{
	return json_object_new_string_len(text.bytes, (int)text.length);
}
