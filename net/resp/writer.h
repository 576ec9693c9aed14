/* Writes the Redis protocol. Each resp_put_ function returns the end of what it wrote. */
#pragma once

#include "core/value/name.h"
#include "net/io/connection.h"

/* The most that a header takes, and that a bulk string takes beyond its contents. */
enum { RESP_MAX_FRAMING = sizeof("$18446744073709551615\r\n\r\n") };

static inline char *resp_put_digits(char *out, uint64_t number)
{
	char *end = out + 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > out; number /= 10)
		*--digit = (char)('0' + number % 10);
	return end;
}

/* An integer (':'), or the start of a bulk string ('$'), array ('*'), map ('%') or push ('>'). */
static inline char *resp_put_header(char *out, char kind, uint64_t number)
{
	*out = kind;
	return mempcpy(resp_put_digits(out + 1, number), "\r\n", 2);
}

static inline char *resp_put_bulk(char *out, struct span contents)
{
	out = resp_put_header(out, '$', contents.length);
	return mempcpy(mempcpy(out, contents.bytes, contents.length), "\r\n", 2);
}

static inline void resp_write_header(struct connection *to, char kind, uint64_t number)
{
	connection_commit(to,
	                  resp_put_header(connection_reserve(to, RESP_MAX_FRAMING), kind, number));
}

void resp_write_bulk(struct connection *to, struct span contents);
void resp_write_text(struct connection *to, const char *text);
void resp_write_simple(struct connection *to, const char *text);
/* The text starts with a code, such as ERR. */
void resp_write_error(struct connection *to, const char *format, ...) G_GNUC_PRINTF(2, 3);
