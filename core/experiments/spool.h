/* Spools of the past messages that a waiting feed is owed, in order. */
#pragma once

#include "core/state/policy.h"

/* Keeps every message. */
extern const struct spool spool_of_everything;
/* A message replaces those before it, back to one with a larger tag. */
extern const struct spool spool_of_larger_tags;
