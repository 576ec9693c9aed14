/* The values in a message that a device has published to a topic. */
#pragma once

#include "base/span.h"
#include "core/value/value.h"

/* `fault` is NULL, or says why the value is NaN. Nothing outlasts the call. */
typedef void payload_visitor(void *context, struct span item, const struct value *value,
                             const char *fault);

/*
 * A value is a decimal, which may have a comma for its point, or a word such as ON. With no
 * `fields` it is the whole payload. Otherwise the payload is JSON, and each field is the path to a
 * value. The item is the topic, or TOPIC.PATH if there are several fields. `fields` ends with NULL.
 */
void payload_read(struct span topic, struct span payload, const char *const *fields,
                  payload_visitor *visit, void *context);
