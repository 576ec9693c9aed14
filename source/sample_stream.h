/* The source's end of core/value/sample_stream.h. */
#pragma once

#include "source/state.h"

/* The hook in struct query_host. */
void sample_stream_take(void *context, void *owner, const struct value *value, bool is_sample);
