/* Pipelined HTTP requests. The parser must always move on, or refuse. */
#include "net/http/request.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first byte is the size of the pieces in which the rest arrives. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct http_request request;
	size_t used;

	http_request_init(&request);
	for (size_t at = 1; at < size; at += used) {
		size_t piece = MIN(size - at, data[0] + 1u);

		if (!http_request_read(&request, (const char *)data + at, piece, &used, NULL))
			break;
		g_assert(used > 0);
		if (request.stage == REQUEST_COMPLETE) {
			g_assert(request.path && http_request_parameter(&request, "item"));
			http_request_reset(&request);
		}
	}
	http_request_clear(&request);
	return 0;
}
