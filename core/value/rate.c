#include "core/value/rate.h"

#include "core/value/value.h"

/* At the least rate, a link has room for little more than its heartbeats. */
static const double least_bits = 2e3, most_bits = 1e12;

/* "bps" is left out, as it means bytes to tc and bits to everyone else. */
static double unit_named(struct span name)
{
	static const char *const units[] = {"bit", "kbit", "mbit", "gbit"};
	double size = 1;

	if (name.length > 2 && span_equals(span_after(name, name.length - 2), span_of("/s")))
		name.length -= 2;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, size *= 1000)
		if (strlen(units[i]) == name.length &&
		    !g_ascii_strncasecmp(units[i], name.bytes, name.length))
			return size;
	return 0;
}

bool rate_parse(struct span text, double *rate, GError **error)
{
	size_t digits = 0;
	struct value count;

	while (digits < text.length &&
	       (g_ascii_isdigit(text.bytes[digits]) || text.bytes[digits] == '.'))
		digits++;
	double unit = unit_named(
		span_after(text, digits + (digits < text.length && text.bytes[digits] == ' ')));

	if (unit == 0 || !value_parse(&count, text.bytes, digits, NULL))
		return error_set(error,
		                 "%s is not a rate; write a number and a unit (kbit, Mbit or "
		                 "Gbit), like 64kbit",
		                 quote_span(text).text);
	double bits = value_to_double(&count) * unit;

	if (bits < least_bits || bits > most_bits)
		return error_set(error, "%s is outside the limits of 2kbit to 1000Gbit",
		                 quote_span(text).text);
	*rate = bits / 8;
	return true;
}
