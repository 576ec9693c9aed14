/* Writes the Redis protocol to a connection. */
#pragma once

#include "base/resp.h"
#include "common/error.h"
#include "net/io/connection.h"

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
