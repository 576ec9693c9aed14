#include "core/value/duration.h"

#include "core/value/value.h"

#include <string.h>

#define DAY (86400 * SECOND)
#define LONGEST_DURATION (3653 * DAY)

static nanos unit_named(const char *name, size_t length)
{
	static const struct {
		const char *name;
		nanos size;
	} units[] = {{"ns", 1},          {"us", MICROSECOND},  {"ms", MILLISECOND}, {"s", SECOND},
	             {"m", 60 * SECOND}, {"h", 3600 * SECOND}, {"d", DAY}};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (strlen(units[i].name) == length && !memcmp(units[i].name, name, length))
			return units[i].size;
	return 0;
}

bool duration_parse(const char *text, size_t length, nanos *duration, GError **error)
{
	size_t digits = length;
	struct value count;

	while (digits > 0 && g_ascii_isalpha(text[digits - 1]))
		digits--;
	nanos unit = unit_named(text + digits, length - digits);

	if (!unit || !value_parse(&count, text, digits, NULL) || count.amount < 0)
		return error_set(error,
		                 "%s is not a duration; write a number and a unit (ns, us, ms, s, "
		                 "m, h or d), like 12.5ms or 2s",
		                 quote_bytes(text, length).text);
	if (count.amount / SECOND > (fixed)LONGEST_DURATION * SECOND / unit)
		return error_set(error, "%s is longer than the limit of ten years",
		                 quote_bytes(text, length).text);
	*duration = (nanos)(count.amount / SECOND * unit / SECOND);
	return true;
}
