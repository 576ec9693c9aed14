/* The options in which the replicas of a source must agree: its prefixes and its definitions. */
#pragma once

#include "common/error.h"

/* Both texts have an option on each line, in any order. The error names the first difference. */
bool settings_check(const char *own, struct span leaders, GError **error);
