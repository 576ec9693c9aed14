#include "net/io/buffer.h"

#include <glib.h>
#include <string.h>

static size_t capacity_of(const struct buffer *buffer)
{
	return (size_t)(buffer->limit - buffer->memory);
}

void buffer_reserve(struct buffer *buffer, size_t size, size_t *total)
{
	size_t length = buffer_length(buffer);

	if (buffer_space(buffer) >= size)
		return;
	size_t capacity = length + MAX(size, length);

	if (buffer->start != buffer->memory)
		memmove(buffer->memory, buffer->start, length);
	*total += capacity - capacity_of(buffer);
	char *memory = g_realloc(buffer->memory, capacity);

	*buffer = (struct buffer){memory, memory, memory + length, memory + capacity};
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size, size_t *total)
{
	if (size == 0)
		return;
	buffer_reserve(buffer, size, total);
	buffer->end = mempcpy(buffer->end, bytes, size);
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
	*total -= capacity_of(buffer);
	g_free(buffer->memory);
	*buffer = (struct buffer){0};
}
