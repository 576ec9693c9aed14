/*
 * The elements of the Redis protocol, from which requests and replies are made. All is inline, as
 * every published value and every delivery passes through here.
 */
#pragma once

#include "base/short_span.h"

#include <stdint.h>
#include <sys/types.h>

/* A reader returns the size of what it read, or one of these. What it gives points into input. */
enum { RESP_INCOMPLETE = 0, RESP_MALFORMED = -1, RESP_TOO_LONG = -2 };

/* Set with RESP_MALFORMED. */
struct resp_fault {
	const char *expected; /* in words */
	const char *found;    /* the place in the input */
};

static inline ssize_t resp_malformed(struct resp_fault *fault, const char *expected,
                                     const char *found)
{
	*fault = (struct resp_fault){expected, found};
	return RESP_MALFORMED;
}

/* Reads the CR LF that comes after `size` bytes, and returns the size with it. */
static inline ssize_t resp_read_end(struct span input, size_t size, struct resp_fault *fault)
{
	if (input.length < size + 2)
		return RESP_INCOMPLETE;
	if (memcmp(input.bytes + size, "\r\n", 2) != 0)
		return resp_malformed(fault, "CR LF",
		                      input.bytes + size + (input.bytes[size] == '\r'));
	return (ssize_t)size + 2;
}

/* Reads the like of "$12\r\n", whose first byte the caller has seen. */
static inline ssize_t resp_read_header(size_t *number, struct span input, struct resp_fault *fault)
{
	enum { MOST_DIGITS = 18 };
	size_t size = 1;

	for (*number = 0; size < input.length && size <= MOST_DIGITS; size++) {
		unsigned digit = (unsigned)input.bytes[size] - '0';

		if (digit > 9)
			break;
		*number = *number * 10 + digit;
	}
	if (size == 1 && input.length > 1)
		return resp_malformed(fault, "a length", input.bytes + 1);
	return resp_read_end(input, size, fault);
}

/* Reads a bulk string whose contents take at most `limit` bytes. */
__attribute__((always_inline)) static inline ssize_t
resp_read_bulk(struct span *contents, struct span input, size_t limit, struct resp_fault *fault)
{
	if (input.length == 0)
		return RESP_INCOMPLETE;
	if (input.bytes[0] != '$')
		return resp_malformed(fault, "\"$\"", input.bytes);
	ssize_t header = resp_read_header(&contents->length, input, fault);

	if (header <= 0)
		return header;
	if (contents->length > limit)
		return RESP_TOO_LONG;
	contents->bytes = input.bytes + header;
	return resp_read_end(input, (size_t)header + contents->length, fault);
}

/* Reads at most `limit` bytes that end in LF or CR LF. The line comes without that end. */
static inline ssize_t resp_read_line(struct span *line, struct span input, size_t limit)
{
	const char *end = memchr(input.bytes, '\n', input.length < limit ? input.length : limit);

	if (!end)
		return input.length < limit ? RESP_INCOMPLETE : RESP_TOO_LONG;
	*line = span_between(input.bytes, end);
	if (line->length > 0 && end[-1] == '\r')
		line->length--;
	return end + 1 - input.bytes;
}

/* A writer returns the end of what it wrote. */

/* The most that a header takes, and that a bulk string takes beyond its contents. */
enum { RESP_MAX_FRAMING = sizeof("$18446744073709551615\r\n\r\n") };

static inline char *resp_put_digits(char *out, uint64_t number)
{
	char *end = out + 1;

	if (number < 10) {
		*out = (char)('0' + number);
		return end;
	}
	for (uint64_t rest = number; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > out; number /= 10)
		*--digit = (char)('0' + number % 10);
	return end;
}

static inline char *resp_put_end(char *out)
{
	out[0] = '\r';
	out[1] = '\n';
	return out + 2;
}

/* An integer (':'), or the start of a bulk string ('$'), array ('*'), map ('%') or push ('>'). */
static inline char *resp_put_header(char *out, char kind, uint64_t number)
{
	*out = kind;
	return resp_put_end(resp_put_digits(out + 1, number));
}

static inline char *resp_put_bulk(char *out, struct span contents)
{
	out = resp_put_header(out, '$', contents.length);
	return resp_put_end(short_span_put(out, contents));
}
