/* Numbers as people write them: "$1,234.50", "1.234,5", "(12)", "38.1K", "21.5 °C", "ON". */
#pragma once

#include "core/value/name.h"
#include "core/value/value.h"

enum decimal_mark { DECIMAL_UNKNOWN, DECIMAL_POINT, DECIMAL_COMMA };

/*
 * Keeps the digits. A blank, "null", "N/A" and the like give the absent value. If the mark is
 * unknown, "1.234" has a decimal point and "1,234" is refused, as is any unit but "%".
 */
bool number_read(struct value *value, struct span text, enum decimal_mark mark, GError **error);

/* Like number_read(), but a blank is an error too, and any error leaves the value NaN. */
bool number_require(struct value *value, struct span text, enum decimal_mark mark, GError **error);

/* How a number was written. */
struct number_form {
	enum decimal_mark mark; /* that it has, or seems to have if it is ambiguous */
	bool is_ambiguous;      /* "1,234" or "1.234": the mark might set off thousands */
	struct span unit;
};

/* Like number_read(), but leaves ambiguous marks and units for the caller to judge. */
bool number_examine(struct value *value, struct number_form *form, struct span text,
                    enum decimal_mark mark, GError **error);

/* The decimal mark that the text shows beyond doubt, if it is a number. */
enum decimal_mark number_proven_mark(struct span text);

/* Multiplies exactly. What is not a number stays as it is. */
bool number_scale(struct value *value, const struct value *factor, GError **error);
