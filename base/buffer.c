#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

static size_t capacity_of(const struct buffer *buffer)
{
	return (size_t)(buffer->limit - buffer->memory);
}

bool buffer_reserve(struct buffer *buffer, size_t size, size_t *total)
{
	size_t length = buffer_length(buffer);

	if (buffer_space(buffer) >= size)
		return true;
	if (buffer->start != buffer->memory) {
		buffer->start = memmove(buffer->memory, buffer->start, length);
		buffer->end = buffer->start + length;
	}
	/* Space for as much again keeps the cost of moving in proportion to what is appended. */
	size_t capacity = length + (size > length ? size : length);

	if (total)
		*total -= capacity_of(buffer);
	char *memory = realloc(buffer->memory, capacity);

	if (memory)
		*buffer = (struct buffer){memory, memory, memory + length, memory + capacity};
	if (total)
		*total += capacity_of(buffer);
	return memory;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size, size_t *total)
{
	if (!buffer_reserve(buffer, size, total))
		return false;
	if (size > 0)
		buffer->end = mempcpy(buffer->end, bytes, size);
	return true;
}

void buffer_consume(struct buffer *buffer, size_t size, size_t *total)
{
	if (size < buffer_length(buffer))
		buffer->start += size;
	else
		buffer_clear(buffer, total);
}

void buffer_clear(struct buffer *buffer, size_t *total)
{
	if (total)
		*total -= capacity_of(buffer);
	free(buffer->memory);
	*buffer = (struct buffer){0};
}
