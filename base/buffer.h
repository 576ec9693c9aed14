/* Bytes that wait to be parsed or written. All zeros is empty, and holds no memory. */
#pragma once

#include <stdbool.h>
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

/* Drops bytes from the start, and keeps the memory. */
static inline void buffer_skip(struct buffer *buffer, size_t size)
{
	if (size < buffer_length(buffer))
		buffer->start += size;
	else
		buffer->start = buffer->end = buffer->memory;
}

/*
 * These keep *total, the memory that a set of buffers holds, up to date; `total` may be NULL.
 * False means that memory has run out, and the bytes that wait are then as they were.
 */

/* Makes space for `size` more bytes at the end. The bytes that wait may move. */
__attribute__((warn_unused_result)) bool buffer_reserve(struct buffer *buffer, size_t size,
                                                        size_t *total);
__attribute__((warn_unused_result)) bool buffer_append(struct buffer *buffer, const void *bytes,
                                                       size_t size, size_t *total);
/* Drops bytes from the start, and gives the memory back once none is left. */
void buffer_consume(struct buffer *buffer, size_t size, size_t *total);
void buffer_clear(struct buffer *buffer, size_t *total);
