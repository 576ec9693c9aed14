#include "formats/json/outline.h"

#include <inttypes.h>

enum {
	MOST_READ_WHOLE = 64 << 10,
	MOST_CONTAINERS = 1000000,
	MOST_VALUES = 2000000,
};

/*
 * A stub is an array whose user data points to the text. Its first element packs the offset and the
 * length of its part. While it is open, its second element is that part's value.
 */
enum { STUB_PLACE, STUB_CONTENT, STUB_LENGTH_BITS = 32 };

struct scan {
	GString *outline;
	size_t depth;
	size_t containers;
	size_t values;
};

static const char *past(const char *at, const char *end, const char *mark)
{
	const char *found = memmem(at, (size_t)(end - at), mark, strlen(mark));

	return found ? found + strlen(mark) : end;
}

/* Passes over one string, comment or other character. json-c also takes single quotes. */
static const char *skip_token(const char *at, const char *end)
{
	char first = *at++;

	if (first == '/' && at < end)
		return past(at + 1, end, *at == '*' ? "*/" : "\n");
	if (first != '"' && first != '\'')
		return at;
	while (at < end && *at != first)
		at += *at == '\\' && at + 1 < end ? 2 : 1;
	return at + (at < end);
}

static bool check_limits(const struct scan *scan, GError **error)
{
	if (scan->depth > JSON_MOST_NESTING)
		return error_set(error, "the JSON is nested deeper than the limit of %d",
		                 JSON_MOST_NESTING);
	if (scan->containers > MOST_CONTAINERS)
		return error_set(error, "the JSON has more objects and arrays than the limit of %d",
		                 MOST_CONTAINERS);
	return scan->values < MOST_VALUES ||
	       error_set(error, "the JSON has more values than the limit of %d", MOST_VALUES);
}

/*
 * Copies the text, with a stub in place of each container inside the outermost one. Comments are
 * left out: json-c may end one elsewhere, and would then take an array in the text for a stub.
 */
static bool write_outline(struct scan *scan, struct span text, GError **error)
{
	const char *end = text.bytes + text.length;
	const char *part = text.bytes; /* where the text that is not yet copied starts */

	for (const char *at = text.bytes; at < end; at = skip_token(at, end)) {
		scan->values += *at == ',';
		if (*at == '/' && scan->depth < 2) {
			g_string_append_c(g_string_append_len(scan->outline, part, at - part), ' ');
			part = skip_token(at, end);
		} else if (*at == '{' || *at == '[') {
			scan->containers++;
			if (++scan->depth > JSON_MOST_NESTING)
				break;
			if (scan->depth == 2) {
				g_string_append_len(scan->outline, part, at - part);
				part = at;
			}
		} else if ((*at == '}' || *at == ']') && scan->depth > 0 && --scan->depth == 1) {
			g_string_append_printf(scan->outline, "[%" PRIu64 "]",
			                       (uint64_t)(part - text.bytes) << STUB_LENGTH_BITS |
			                               (uint64_t)(at + 1 - part));
			part = at + 1;
		}
	}
	if (scan->depth < 2)
		g_string_append_len(scan->outline, part, end - part);
	return check_limits(scan, error);
}

static uint64_t place_of(json_object *stub)
{
	return json_object_get_uint64(json_object_array_get_idx(stub, STUB_PLACE));
}

static void mark_if_stub(json_object *value, struct span text)
{
	if (!json_object_is_type(value, json_type_array))
		return;
	uint64_t place = place_of(value);

	if ((place >> STUB_LENGTH_BITS) + (uint32_t)place < text.length)
		json_object_set_userdata(value, (char *)text.bytes, NULL);
}

bool outline_read(struct span text, json_object **document, GError **error)
{
	if (text.length <= MOST_READ_WHOLE)
		return json_read(text, document, error);
	if (text.length > OUTLINE_MOST_BYTES)
		return error_set(error, "the JSON is larger than the limit of %d MiB",
		                 OUTLINE_MOST_BYTES >> 20);
	g_autoptr(GString) outline = g_string_new("");

	if (!write_outline(&(struct scan){.outline = outline}, text, error) ||
	    !json_read((struct span){outline->str, outline->len}, document, error))
		return false;
	if (json_object_is_type(*document, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(*document); i++)
			mark_if_stub(json_object_array_get_idx(*document, i), text);
	} else if (json_object_is_type(*document, json_type_object)) {
		struct json_object_iter each;

		json_object_object_foreachC(*document, each) mark_if_stub(each.val, text);
	}
	return true;
}

/* The text that a stub is a part of, or NULL for any other value. */
static const char *text_of_stub(json_object *value)
{
	return json_object_is_type(value, json_type_array) ? json_object_get_userdata(value) : NULL;
}

json_object *outline_open(json_object *value, GError **error)
{
	const char *text = text_of_stub(value);

	if (!text)
		return value;
	json_object *content = json_object_array_get_idx(value, STUB_CONTENT);
	uint64_t place = place_of(value);
	struct span part = {text + (place >> STUB_LENGTH_BITS), (uint32_t)place};

	if (!content && outline_read(part, &content, error))
		json_object_array_put_idx(value, STUB_CONTENT, content);
	return content;
}

void outline_close(json_object *value)
{
	if (text_of_stub(value))
		json_object_array_del_idx(value, STUB_CONTENT, 1);
}

static bool child_named(json_object *parent, const char *key, json_object **child)
{
	guint64 index;

	if (!json_object_is_type(parent, json_type_array))
		return json_object_object_get_ex(parent, key, child);
	if (!g_ascii_string_to_unsigned(key, 10, 0, G_MAXUINT32, &index, NULL) ||
	    index >= json_object_array_length(parent))
		return false;
	*child = json_object_array_get_idx(parent, index);
	return true;
}

/* Takes the longest key that the path starts with. Returns the rest of the path, or NULL. */
static const char *step_into(json_object **value, const char *path)
{
	g_autofree char *key = g_strdup(path);
	json_object *parent = outline_open(*value, NULL);
	json_object *child;

	while (!child_named(parent, key, &child)) {
		char *dot = strrchr(key, '.');

		if (!dot)
			return NULL;
		*dot = '\0';
	}
	*value = child;
	path += strlen(key);
	return path + (*path == '.');
}

bool outline_pick(json_object *document, const char *path, json_object **found)
{
	*found = document;
	while (path && *path)
		path = step_into(found, path);
	return path;
}
