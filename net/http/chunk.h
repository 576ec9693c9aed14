/* A piece of a reply that has no set length. Some clients delay events that are not chunked. */
#pragma once

#include "base/span.h"

#include <glib.h>

/* All zeros is ready for use. Its memory grows as needed, and is reused. */
struct chunk {
	struct span framed;   /* in the chunked encoding of HTTP/1.1 */
	struct span contents; /* the same without the framing, for HTTP/1.0 */

	/* Private. */
	char *memory;
	size_t capacity;
};

void chunk_clear(struct chunk *chunk);

/* Returns where up to `size` bytes of contents can be put. chunk_close() takes their end. */
char *chunk_open(struct chunk *chunk, size_t size);
void chunk_close(struct chunk *chunk, char *end);
