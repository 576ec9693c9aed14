/* The reply to an exchange's current request. */
#pragma once

#include "core/value/name.h"
#include "net/http/exchange.h"

#include <json-c/json_object.h>

/* Adds a header to the reply that follows. The value has no line break. */
void http_reply_add_header(struct exchange *exchange, const char *name, const char *value);

/* Writes the head alone. */
void http_reply_start(struct exchange *exchange, llhttp_status_t status);

void http_reply_send(struct exchange *exchange, llhttp_status_t status, const char *type,
                     struct span body);
/* Ends the text with a newline first. */
void http_reply_json(struct exchange *exchange, llhttp_status_t status, GString *json);
/* Releases the object. */
void http_reply_object(struct exchange *exchange, llhttp_status_t status,
                       struct json_object *object);

/* Sends {"error": message}. Returns false, so that a check can return it. */
bool http_reply_error(struct exchange *exchange, llhttp_status_t status, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* The same for a request that the node has refused, with the status that fits the cause. */
void http_reply_refusal(struct exchange *exchange, const GError *error);
