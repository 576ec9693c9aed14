#include "client/answer.h"

#include "base/resp.h"

enum { MAX_ELEMENTS = 1024, MAX_LINE = 128 << 10, MAX_STRING = 256 << 20, MAX_DIGITS = 19 };

/* An aggregate only adds to the count of elements still to be read, so nesting needs no stack. */
static ssize_t read_aggregate(struct span input, size_t *elements)
{
	struct resp_fault fault;
	size_t count;
	ssize_t size = resp_read_header(&count, input, &fault);

	if (count > MAX_ELEMENTS)
		return RESP_TOO_LONG;
	*elements += input.bytes[0] == '%' ? 2 * count : count;
	return *elements > MAX_ELEMENTS ? RESP_TOO_LONG : size;
}

static ssize_t read_simple(struct span *text, struct span input)
{
	ssize_t size = resp_read_line(text, span_after(input, 1), MAX_LINE);

	if (size <= 0)
		return size;
	return (size_t)size == text->length + strlen("\r\n") ? 1 + size : RESP_MALFORMED;
}

static ssize_t read_element(struct answer *answer, struct span input, size_t *elements)
{
	struct resp_fault fault;
	struct span text;
	ssize_t size;

	if (input.length == 0)
		return RESP_INCOMPLETE;
	switch (input.bytes[0]) {
	case '>':
	case '*':
	case '%':
		return read_aggregate(input, elements);
	case '+':
	case '-':
	case ':':
	case '_':
		size = read_simple(&text, input);
		break;
	default:
		size = resp_read_bulk(&text, input, MAX_STRING, &fault);
	}
	if (size > 0 && answer->count < ANSWER_MAX_PARTS)
		answer->parts[answer->count++] = text;
	return size;
}

ssize_t answer_parse(struct answer *answer, char *bytes, size_t length)
{
	struct span rest = {bytes, length};

	/* Nearly all that a publisher reads is a count of one digit. */
	if (length >= 4 && bytes[0] == ':' && bytes[1] >= '0' && bytes[1] <= '9' &&
	    !memcmp(bytes + 2, "\r\n", 2)) {
		answer->type = ':';
		answer->count = 1;
		answer->parts[0] = (struct span){bytes + 1, 1};
		bytes[2] = '\0';
		return 4;
	}
	answer->count = 0;
	for (size_t done = 0, elements = 1; done < elements; done++) {
		ssize_t size = read_element(answer, rest, &elements);

		if (size <= 0)
			return size == RESP_INCOMPLETE ? 0 : -1;
		rest = span_after(rest, (size_t)size);
	}
	answer->type = bytes[0];
	for (size_t i = 0; i < answer->count; i++)
		bytes[answer->parts[i].bytes + answer->parts[i].length - bytes] = '\0';
	return answer->count > 0 ? rest.bytes - bytes : -1;
}

const char *answer_error_text(const struct answer *error)
{
	const char *space = strchr(error->parts[0].bytes, ' ');

	return space ? space + 1 : error->parts[0].bytes;
}

/* Reads a space and a number. Returns their end, or NULL. The text ends in a NUL. */
static const char *read_field(const char *text, uint64_t *number)
{
	if (!text || *text++ != ' ')
		return NULL;
	const char *end = text;
	uint64_t sum = 0;

	for (; *end >= '0' && *end <= '9'; end++)
		sum = sum * 10 + (uint64_t)(*end - '0');
	*number = sum;
	return end > text && end - text <= MAX_DIGITS ? end : NULL;
}

bool answer_take_stamp(struct span *payload, struct stamp *stamp)
{
	char *space = memchr(payload->bytes, ' ', payload->length);
	const char *end = read_field(read_field(space, &stamp->time), &stamp->sequence);

	if (!end || end != payload->bytes + payload->length)
		return false;
	*space = '\0';
	*payload = span_between(payload->bytes, space);
	return true;
}
