#include "client/answer.h"

#include <string.h>

enum { MAX_ELEMENTS = 1024, MAX_LINE = 128 << 10, MAX_STRING = 256 << 20, MAX_DIGITS = 19 };

enum progress { MALFORMED = -1, INCOMPLETE, COMPLETE };

struct cursor {
	char *at;
	char *end;
};

static bool read_digits(struct cursor *cursor, uint64_t *number)
{
	char *start = cursor->at;
	char *at = start;
	uint64_t sum = 0;

	for (; at < cursor->end && *at >= '0' && *at <= '9'; at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	*number = sum;
	cursor->at = at;
	return at > start && at - start <= MAX_DIGITS;
}

static enum progress read_line_end(struct cursor *cursor)
{
	if (cursor->end - cursor->at < 2)
		return INCOMPLETE;
	cursor->at += 2;
	return cursor->at[-2] == '\r' && cursor->at[-1] == '\n' ? COMPLETE : MALFORMED;
}

static inline enum progress read_size(struct cursor *cursor, uint64_t limit, uint64_t *size)
{
	if (cursor->at == cursor->end)
		return INCOMPLETE;
	return read_digits(cursor, size) && *size <= limit ? read_line_end(cursor) : MALFORMED;
}

static enum progress read_text(struct cursor *cursor, size_t length, struct answer *answer)
{
	if ((size_t)(cursor->end - cursor->at) < length)
		return INCOMPLETE;
	if (answer->count < ANSWER_MAX_PARTS)
		answer->parts[answer->count++] = (struct answer_part){cursor->at, length};
	cursor->at += length;
	return read_line_end(cursor);
}

static enum progress read_line(struct cursor *cursor, struct answer *answer)
{
	size_t available = (size_t)(cursor->end - cursor->at);
	const char *end = memchr(cursor->at, '\r', available);

	if (!end)
		return available > MAX_LINE ? MALFORMED : INCOMPLETE;
	return read_text(cursor, (size_t)(end - cursor->at), answer);
}

/* An aggregate only adds to the count of elements, so nesting needs no stack. */
static enum progress read_element(struct cursor *cursor, struct answer *answer, uint64_t *elements)
{
	if (cursor->at == cursor->end)
		return INCOMPLETE;
	char type = *cursor->at++;
	enum progress progress;
	uint64_t size = 0;

	switch (type) {
	case '$':
		progress = read_size(cursor, MAX_STRING, &size);
		return progress == COMPLETE ? read_text(cursor, (size_t)size, answer) : progress;
	case '>':
	case '*':
	case '%':
		progress = read_size(cursor, MAX_ELEMENTS, &size);
		*elements += type == '%' ? 2 * size : size;
		return *elements > MAX_ELEMENTS ? MALFORMED : progress;
	case '+':
	case '-':
	case ':':
	case '_':
		return read_line(cursor, answer);
	default:
		return MALFORMED;
	}
}

ssize_t answer_parse(struct answer *answer, char *bytes, size_t length)
{
	struct cursor cursor = {bytes, bytes + length};

	answer->count = 0;
	for (uint64_t done = 0, elements = 1; done < elements; done++) {
		enum progress progress = read_element(&cursor, answer, &elements);

		if (progress != COMPLETE)
			return progress;
	}
	answer->type = bytes[0];
	for (size_t i = 0; i < answer->count; i++)
		answer->parts[i].text[answer->parts[i].length] = '\0';
	return answer->count > 0 ? cursor.at - bytes : MALFORMED;
}

static bool read_field(struct cursor *cursor, uint64_t *number)
{
	return *cursor->at++ == ' ' && read_digits(cursor, number);
}

bool answer_take_stamp(struct answer_part *payload, struct stamp *stamp)
{
	char *space = memchr(payload->text, ' ', payload->length);
	struct cursor cursor = {space, payload->text + payload->length};

	if (!space || !read_field(&cursor, &stamp->time) || !read_field(&cursor, &stamp->sequence))
		return false;
	*space = '\0';
	payload->length = (size_t)(space - payload->text);
	return cursor.at == cursor.end;
}
