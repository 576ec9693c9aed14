/*
 * The recent readings of a stream of samples (core/value/sample_stream.h). A feed that has had to
 * wait sends each of them in turn, where any other item's would skip to the latest.
 */
#pragma once

#include "core/value/reading.h"

struct replay;

struct replay *replay_new(void);
void replay_free(struct replay *replay);

/* Keeps the reading until the time `until`, and forgets those that have expired. */
void replay_add(struct replay *replay, const struct reading *reading, nanos now, nanos until);

/* The reading that came next after a sequence, or NULL if that is not kept. */
const struct reading *replay_after(const struct replay *replay, uint64_t sequence, nanos now);
