#include "traces/files/gap_marks.h"

#include <string.h>

/* As in -99, 99.0, 999 or 9999.9. A bare 99 is too often a percentage. */
static bool is_all_nines(const char *text)
{
	const char *rest = text + (*text == '-');
	const size_t nines = strspn(rest, "9");

	rest += nines;
	return nines >= 2 && (*rest ? *rest == '.' && !rest[strspn(rest, ".90")] : rest - text > 2);
}

void gap_clues_add(struct gap_clues *clues, const struct value *value, size_t line)
{
	const fixed size = ABS(value->amount), farthest = ABS(clues->farthest.amount);
	const struct value *nearer = size > farthest ? &clues->farthest : value;

	clues->repeats |= size == farthest;
	if (size <= clues->next || size == farthest)
		return;
	if (!is_all_nines(nearer->text))
		clues->next = MIN(size, farthest);
	if (size > farthest)
		*clues = (struct gap_clues){*value, line, false, clues->next};
}

/* A price may well be 999 once, so a positive number must also repeat. */
bool gap_clues_raise_doubt(const struct gap_clues *clues)
{
	const fixed amount = clues->farthest.amount;

	return ABS(amount) / 2 > clues->next && is_all_nines(clues->farthest.text) &&
	       (amount < 0 || clues->repeats);
}

GArray *gap_marks_parse(const char *text, GError **error)
{
	g_auto(GStrv) numbers = g_strsplit(text ? text : "", ",", -1);
	g_autoptr(GArray) marks = g_array_new(FALSE, FALSE, sizeof(fixed));

	for (char **number = numbers; *number; number++) {
		struct value mark;

		if (!strcmp(*number, "none"))
			continue;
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
