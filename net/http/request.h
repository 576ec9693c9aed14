/* An HTTP/1 request, read from bytes that arrive in any pieces. */
#pragma once

#include "common/error.h"

#include <llhttp.h>

enum { REQUEST_MAX_HEAD = 65535, REQUEST_MAX_BODY = 1024, REQUEST_MAX_POST_BODY = 65536 };

/* The headers that matter here. */
enum header {
	HEADER_HOST,
	HEADER_ORIGIN,
	HEADER_AUTHORIZATION,
	HEADER_EXPECT,
	HEADER_UPGRADE,
	HEADER_WEBSOCKET_KEY,
	HEADER_WEBSOCKET_VERSION,
	HEADER_COUNT
};

enum request_stage { REQUEST_UNSTARTED, REQUEST_IN_HEAD, REQUEST_IN_BODY, REQUEST_COMPLETE };

struct parameter {
	char *name;
	char *value;
};

struct http_request {
	enum request_stage stage;
	llhttp_status_t fault; /* the status to reply with, if http_request_read() has failed */

	/* These are set once the request is complete. The path and the parameters are decoded. */
	llhttp_method_t method;
	char *path;
	GArray *parameters; /* of struct parameter, in their order */
	GString *body;
	bool takes_chunks;
	bool keeps_connection;
	bool asks_for_upgrade; /* to another protocol */

	/* Private. */
	llhttp_t parser;
	size_t length;
	bool has_whole_target;
	unsigned host_count;
	GString *target;
	GString *field;
	GString *headers[HEADER_COUNT];
	enum header current; /* whose value is being read, or HEADER_COUNT */
};

void http_request_init(struct http_request *request);
void http_request_clear(struct http_request *request);
/* Prepares for the next request on the connection. */
void http_request_reset(struct http_request *request);

/* Takes bytes up to the end of the request, and sets *used to how many. */
bool http_request_read(struct http_request *request, const char *bytes, size_t length, size_t *used,
                       GError **error);

/* These return "" for what the request does not have. */
const char *http_request_header(const struct http_request *request, enum header header);
const char *http_request_parameter(const struct http_request *request, const char *name);
const char *http_request_token(const struct http_request *request);

/* Whether the query has NAME=1. */
bool http_request_has_flag(const struct http_request *request, const char *name);
