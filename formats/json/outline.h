/*
 * Reads a large JSON document a part at a time. json-c takes about 800 bytes for an object, however
 * small, so the whole tree of a large document would take gigabytes.
 */
#pragma once

#include "formats/json/json.h"

enum { OUTLINE_MOST_BYTES = 16 << 20 };

/*
 * Like json_read(), but the objects and arrays inside the document may be stubs, which count as
 * containers. The text must outlast the document.
 */
bool outline_read(struct span text, json_object **document, GError **error);

/* What a stub stands for, or NULL if that is not JSON. Any other value is itself. Borrowed. */
json_object *outline_open(json_object *value, GError **error);
/* Frees what outline_open() has read. */
void outline_close(json_object *value);

/*
 * Follows a path of keys and of indices from 0, like "data.0.price". A key may hold dots itself.
 * The empty path is the document. *found is borrowed, and NULL for null. If the path leads nowhere,
 * *found is the last value on it.
 */
bool outline_pick(json_object *document, const char *path, json_object **found);
