/* Durations as users write them. */
#pragma once

#include "base/nanos.h"
#include "common/error.h"

/* Reads a duration of up to ten years, with its unit: "12.5ms", "2s", "10m". */
bool duration_parse(const char *text, size_t length, nanos *duration, GError **error);
