#include "tests/conversation/dialect.h"

#include "core/value/tuple.h"

const struct dialect *const dialects[] = {&resp2_dialect, &resp3_dialect, &http_dialect};

void deliveries_add(struct deliveries *deliveries, struct span channel, struct span value)
{
	struct value parsed = {0};

	g_assert(value.length == 0 || value_parse_any(&parsed, value));
	if (parsed.kind != VALUE_ABSENT && parsed.kind != VALUE_TUPLE)
		deliveries->latest = parsed;
	value_clear(&parsed);
	deliveries->count++;
	deliveries->longest_channel = MAX(deliveries->longest_channel, channel.length);
}
