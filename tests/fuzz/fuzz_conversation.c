/* Whole conversations with real nodes, through to the encoded deliveries. */
#include "tests/conversation/conversation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	conversation_play((struct script){.bytes = data, .left = size},
	                  &(struct conversation_totals){0});
	return 0;
}
