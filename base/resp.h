/*
 * The elements of the Redis protocol, from which requests and replies are made. All is inline, as
 * every published value and every delivery passes through here.
 */
#pragma once

#include "base/digit_text.h"
#include "base/short_span.h"

#include <stdint.h>
#include <sys/types.h>

/* A reader returns the size of what it read, or one of these. Its spans point into the input. */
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

/* The digit's value, or more than 9 if the character is no digit. */
static inline unsigned resp_digit(char character)
{
	return (unsigned)character - '0';
}

/* Reads a header such as "$12\r\n", whose first byte the caller has checked. */
static inline ssize_t resp_read_header(size_t *number, struct span input, struct resp_fault *fault)
{
	enum { MOST_DIGITS = 18 };
	size_t size = 1, sum = 0;

	/* Most lengths have one digit. */
	if (input.length >= strlen("$1\r\n") && resp_digit(input.bytes[1]) <= 9 &&
	    !memcmp(input.bytes + 2, "\r\n", 2)) {
		*number = resp_digit(input.bytes[1]);
		return (ssize_t)strlen("$1\r\n");
	}
	for (; size < input.length && size <= MOST_DIGITS && resp_digit(input.bytes[size]) <= 9;
	     size++)
		sum = sum * 10 + resp_digit(input.bytes[size]);
	*number = sum;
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
	size_t length;
	ssize_t header = resp_read_header(&length, input, fault);

	if (header <= 0)
		return header;
	if (length > limit)
		return RESP_TOO_LONG;
	*contents = (struct span){input.bytes + header, length};
	return resp_read_end(input, (size_t)header + length, fault);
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

__attribute__((noinline, unused)) static char *resp_put_many_digits(char *out, uint64_t number)
{
	return digit_text_put(out, number);
}

static inline char *resp_put_digits(char *out, uint64_t number)
{
	if (number >= 100)
		return resp_put_many_digits(out, number);
	if (number >= 10)
		*out++ = (char)('0' + number / 10);
	*out = (char)('0' + (number >= 10 ? number % 10 : number));
	return out + 1;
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
