/*
 * A window over several sources needs each sample of its parts. So between nodes, an expression
 * with "@all" after it is an item that has a reading for each sample, repeats included. No client
 * can name such a stream.
 *
 * A stream's sequence rises by about two with each reading, so that a skipped one shows. It is odd
 * for a sample, and even for any other change, such as an expiry.
 */
#pragma once

#include "core/value/name.h"
#include "core/value/tolerance.h"

#define STREAM_SUFFIX REPEATS_SUFFIX

static inline bool name_is_stream(struct span name)
{
	return name_is_expression(name) && tolerance_asks_for_repeats(name.bytes, name.length);
}

static inline uint64_t stream_next(uint64_t sequence, bool is_sample)
{
	return (sequence | 1) + 1 + is_sample;
}

static inline bool stream_is_sample(uint64_t sequence)
{
	return sequence & 1;
}

static inline bool stream_is_next(uint64_t earlier, uint64_t sequence)
{
	return sequence == stream_next(earlier, stream_is_sample(sequence));
}
