#include "tests/conversation/dialect.h"

const struct dialect *const dialects[] = {&resp2_dialect, &resp3_dialect, &http_dialect};

void deliveries_add(struct deliveries *deliveries, struct span channel, struct span value)
{
	GError *error = NULL;

	if (value.length > 0)
		value_parse(&deliveries->latest, value.bytes, value.length, &error);
	g_assert_no_error(error);
	deliveries->count++;
	deliveries->longest_channel = MAX(deliveries->longest_channel, channel.length);
}
