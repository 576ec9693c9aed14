/* Values, durations, tolerances, names and patterns: all that a user types. */
#include "base/nanos.h"
#include "core/value/duration.h"
#include "core/value/pattern.h"
#include "core/value/tolerance.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_value(const struct value *value)
{
	char json[VALUE_MAX_JSON_LENGTH];
	struct value again;
	size_t length = (size_t)(value_write_json(value, json) - json);

	if (value_is_number(value) && length <= VALUE_MAX_LENGTH)
		g_assert(value_parse(&again, json, length, NULL) && value_same(value, &again));
	if (value_is_measurable(value))
		g_assert(fabs(fixed_to_double(value->amount) - value_to_double(value)) <=
		         1e-18 + fabs(value_to_double(value)) * 1e-14);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span name = {(const char *)data, size};
	g_autoptr(GError) error = NULL;
	struct tolerance tolerance;
	struct value value;
	nanos duration;

	duration_parse(name.bytes, size, &duration, NULL);
	if (!tolerance_split(name.bytes, size, &name.length, &tolerance, &error))
		return 0;
	if (value_parse(&value, name.bytes, name.length, NULL)) {
		check_value(&value);
		g_assert(tolerance_is_met(&tolerance, &value, &value));
	}
	struct pattern *pattern = pattern_new(name, &error);

	if (pattern)
		pattern_matches(pattern, name);
	pattern_free(pattern);
	return 0;
}
