#include "net/http/chunk.h"

/* The size comes before the contents but is known only after them, so it gets room for any size. */
enum { LINE_END = sizeof("\r\n") - 1, HEAD_ROOM = 2 * sizeof(size_t) + LINE_END };

void chunk_clear(struct chunk *chunk)
{
	g_free(chunk->memory);
}

char *chunk_open(struct chunk *chunk, size_t size)
{
	size_t needed = HEAD_ROOM + size + LINE_END;

	if (needed > chunk->capacity) {
		chunk->memory = g_realloc(chunk->memory, needed);
		chunk->capacity = needed;
	}
	return chunk->memory + HEAD_ROOM;
}

void chunk_close(struct chunk *chunk, char *end)
{
	char *contents = chunk->memory + HEAD_ROOM;
	char *start = memcpy(contents - LINE_END, "\r\n", LINE_END);
	size_t rest = (size_t)(end - contents);

	do
		*--start = "0123456789abcdef"[rest % 16];
	while (rest /= 16);
	chunk->contents = span_between(contents, end);
	chunk->framed = span_between(start, mempcpy(end, "\r\n", LINE_END));
}
