#include "core/value/size.h"

#include <math.h>
#include <stdint.h>

/* Returns 0 if the name is not a unit. */
static double unit_named(const char *name)
{
	static const char letters[] = "kmgt";
	const char *letter = *name ? strchr(letters, g_ascii_tolower(*name)) : NULL;

	if (!letter)
		return !*name || !g_ascii_strcasecmp(name, "b");
	double power = (double)(letter - letters + 1);

	if (!g_ascii_strcasecmp(name + 1, "b"))
		return pow(1000, power);
	bool is_binary = !name[1] || !g_ascii_strcasecmp(name + 1, "i") ||
	                 !g_ascii_strcasecmp(name + 1, "ib");

	return is_binary ? pow(1024, power) : 0;
}

bool size_parse(const char *text, size_t *size, GError **error)
{
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double count = g_ascii_strtod(text, &end);
	double unit = unit_named(text + digits + (text[digits] == ' '));

	if (digits == 0 || end != text + digits || unit == 0 || count * unit >= (double)SIZE_MAX)
		return error_set(error,
		                 "%s is not a size; write a number and a unit, like 512MiB or 2GB",
		                 quote(text).text);
	*size = (size_t)(count * unit);
	return true;
}
