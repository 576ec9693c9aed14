#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A buffer of this size or more is a mapping of its own, so that it grows without a copy. */
enum { LEAST_MAPPED = 2 << 20 };

static size_t capacity_of(const struct buffer *buffer)
{
	return (size_t)(buffer->limit - buffer->memory);
}

static void release(const struct buffer *buffer)
{
	if (capacity_of(buffer) < LEAST_MAPPED)
		free(buffer->memory);
	else
		munmap(buffer->memory, capacity_of(buffer));
}

static char *null_if_failed(void *mapping)
{
	return mapping == MAP_FAILED ? NULL : mapping;
}

/* As realloc(), for a buffer whose bytes are at the start of its memory. */
static char *resize(const struct buffer *buffer, size_t capacity)
{
	size_t old = capacity_of(buffer);

	if (old < LEAST_MAPPED && capacity < LEAST_MAPPED)
		return realloc(buffer->memory, capacity);
	if (old >= LEAST_MAPPED && capacity >= LEAST_MAPPED)
		return null_if_failed(mremap(buffer->memory, old, capacity, MREMAP_MAYMOVE));
	char *memory = capacity < LEAST_MAPPED
	                       ? malloc(capacity)
	                       : null_if_failed(mmap(NULL, capacity, PROT_READ | PROT_WRITE,
	                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	if (memory && buffer->memory) {
		memcpy(memory, buffer->memory, buffer_length(buffer));
		release(buffer);
	}
	return memory;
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
	/* Doubling keeps the cost of moving bytes in proportion to what is appended. */
	size_t capacity = length + (size > length ? size : length);

	if (total)
		*total -= capacity_of(buffer);
	char *memory = resize(buffer, capacity);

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
	release(buffer);
	*buffer = (struct buffer){0};
}
