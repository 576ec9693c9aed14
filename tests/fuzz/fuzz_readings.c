#include "formats/payload.h"
#include "formats/readings.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_value(void *context, struct span item, const struct value *value,
                        const char *fault)
{
	assert(value->kind != VALUE_ABSENT && (!fault || value->kind == VALUE_NAN));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span text = {(const char *)data, size};
	const char *const fields[] = {"a.0", "b", NULL};
	const struct selection selections[] = {
		{0},
		{.item = "a", .value = "b"},
		{.fields = (const char *const[]){"X=a.0", "b", NULL}},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GHashTable) readings = readings_parse(text, &selections[i], &error);

		assert(!readings != !error);
	}
	for (size_t skipped = 0; skipped < G_N_ELEMENTS(fields); skipped++)
		payload_read(span_of("topic"), text, fields + skipped, check_value, NULL);
	return 0;
}
