/* Glob patterns as Redis has them: *, ?, [a-z], [^a-z] and \ to escape. */
#pragma once

#include "core/value/name.h"

struct pattern;

/* The cost of pattern_new(), in the units of core/state/work.h. */
enum { PATTERN_WORK = 256 };

/* Returns NULL, and says why, if the text is not a pattern. */
struct pattern *pattern_new(struct span text, GError **error);
void pattern_free(struct pattern *pattern);

/* Takes one step for each byte of the name, whatever the pattern. */
bool pattern_matches(const struct pattern *pattern, struct span name);

/* No name has this byte, and only a star matches it. */
enum { PATTERN_GAP = '\n' };

/* The pattern's plain bytes, with a PATTERN_GAP for each wildcard. */
const char *pattern_outline(const struct pattern *pattern);
/* The plain bytes that every match starts with. */
struct span pattern_stem(const struct pattern *pattern);

/* As pattern_stem(), but from the text alone, and only as far as its first escape. */
struct span pattern_prefix(struct span text);
