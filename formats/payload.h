/* Text that comes from other systems. */
#pragma once

#include "formats/json/json.h"
#include "formats/number.h"

/* The keys or columns that name a record, the best first. */
#define PAYLOAD_NAMING_KEYS "item|symbol|ticker|sensor|name|id"

/* Leaves out a byte order mark. */
struct span payload_without_mark(struct span text);

/* As number_read(), but a blank is an error too, and any error leaves the value NaN. */
bool payload_read_number(struct value *value, struct span text, enum decimal_mark mark,
                         GError **error);

/*
 * The same for what a device sends, where "255,128,255" is a colour and "(3)" is no debt. It takes
 * only a decimal, which may have a comma for its point, or a word such as ON.
 */
bool payload_read_plain(struct value *value, struct span text, GError **error);

/*
 * JSON as it is, CSV as an array with an object for each row, and one bare line as a string. The
 * caller puts the result, and goes by `error`, which may not be NULL.
 */
json_object *payload_parse(struct span body, GError **error);
