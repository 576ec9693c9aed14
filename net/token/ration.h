/*
 * Bounds the time that goes into checking signatures which then let nobody in. While that is more
 * than a fifth of the node's time, a caller that has wasted any must wait, so that others still get
 * in. Until then nobody waits, as one address may be a proxy with many honest clients.
 */
#pragma once

#include "base/nanos.h"

#include <stdbool.h>
#include <stdint.h>

/* Callers whose hashes fall in one bucket count as one. */
enum { RATION_BUCKETS = 1024 };

/* All zeros is its start. Each time is when the waste so far will have been made up for. */
struct ration {
	nanos all;
	nanos buckets[RATION_BUCKETS];
};

bool ration_allows(const struct ration *ration, uint32_t caller_hash, nanos now);
void ration_note_waste(struct ration *ration, uint32_t caller_hash, nanos waste, nanos now);
