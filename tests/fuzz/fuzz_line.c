/* A line of ITEM VALUE gives a valid name, or is refused with a reason. */
#include "formats/line.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	struct line line;

	if (!line_parse(&line, (struct span){(const char *)data, size}, &error))
		assert(error);
	else if (line.value.kind != VALUE_ABSENT)
		assert(line_check_item(span_of(line.item), NULL));
	return 0;
}
