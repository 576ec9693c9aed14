/* Bytes that wait to be parsed or written. All zeros is empty, and holds no memory. */
#pragma once

#include <stddef.h>

struct buffer {
	char *memory;
	char *start; /* of the bytes that wait */
	char *end;
	char *limit; /* of the memory */
};

static inline size_t buffer_length(const struct buffer *buffer)
{
	return (size_t)(buffer->end - buffer->start);
}

static inline size_t buffer_space(const struct buffer *buffer)
{
	return (size_t)(buffer->limit - buffer->end);
}

/* These keep *total, the memory that a set of buffers holds, up to date. */

/* Makes space for `size` more bytes at the end. */
void buffer_reserve(struct buffer *buffer, size_t size, size_t *total);
/* Drops bytes from the start, and gives the memory back once none is left. */
void buffer_consume(struct buffer *buffer, size_t size, size_t *total);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size, size_t *total);
void buffer_clear(struct buffer *buffer, size_t *total);
