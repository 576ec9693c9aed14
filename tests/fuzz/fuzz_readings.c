#include "formats/readings.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct selection selections[] = {
		{0},
		{.item = "a", .value = "b"},
		{.fields = (const char *const[]){"X=a.0", "b", NULL}},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(GHashTable) findings = readings_parse(
			(struct span){(const char *)data, size}, &selections[i], &error);

		assert(!findings != !error);
	}
	return 0;
}
