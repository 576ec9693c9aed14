/* Glob patterns as Redis has them: *, ?, [a-z], [^a-z] and \ to escape. */
#pragma once

#include "core/value/name.h"

struct pattern;

/* Returns NULL, and says why, if the text is not a pattern. */
struct pattern *pattern_new(struct span text, GError **error);
void pattern_free(struct pattern *pattern);

/* Takes one step for each byte of the name, whatever the pattern. */
bool pattern_matches(const struct pattern *pattern, struct span name);

/* The start of a pattern's text, which every name that it matches starts with too. */
struct span pattern_prefix(struct span text);
