/* Gives a stream of samples its readings, numbered as core/value/sample_stream.h describes. */
#pragma once

#include "source/state.h"

/* The `stream` hook of struct query_host. */
void sample_stream_take(void *context, void *owner, const struct value *value, bool is_sample);
