#include "traces/files/gap_marks.h"

#include <string.h>

/* As in -999, 9999.9 or -999.00. */
static bool is_all_nines(const char *text)
{
	const char *digits = text + (*text == '-');
	const char *rest = digits + strspn(digits, "9");

	return rest - digits >= 3 && (!*rest || (*rest == '.' && !rest[strspn(rest, ".90")]));
}

void gap_clues_add(struct gap_clues *clues, const struct value *value, size_t line)
{
	fixed size = ABS(value->amount);

	if (size <= clues->largest)
		return;
	if (!is_all_nines(value->text))
		clues->largest = size;
	else if (size > ABS(clues->nines.amount))
		*clues = (struct gap_clues){clues->largest, *value, line, false};
	else
		clues->nines_repeat |= value->amount == clues->nines.amount;
}

/* A price or a count may well be 999, so a positive number must also repeat. */
bool gap_clues_raise_doubt(const struct gap_clues *clues)
{
	return ABS(clues->nines.amount) / 2 > clues->largest &&
	       (clues->nines.amount < 0 || clues->nines_repeat);
}

GArray *gap_marks_parse(const char *text, GError **error)
{
	g_auto(GStrv) numbers = g_strsplit(text && strcmp(text, "none") != 0 ? text : "", ",", -1);
	g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(fixed));

	for (char **number = numbers; *number; number++) {
		struct value mark;

		if (!value_parse(&mark, *number, strlen(*number), NULL) ||
		    !value_is_number(&mark)) {
			error_set(error,
			          "--missing-value takes numbers with commas between them, or "
			          "none, not %s",
			          quote(text).text);
			return NULL;
		}
		g_array_append_val(marks, mark.amount);
	}
	return g_steal_pointer(&marks);
}
