/*
 * Finds the patterns that match a name, without trying the others. Each pattern is filed under one
 * run of its plain bytes, and is tried only on the names that have that run.
 */
#pragma once

#include "core/value/pattern.h"

#include <stdint.h>
#include <sys/queue.h>

struct pattern_index;

/* To be embedded in the pattern's owner. The members are private. */
struct indexed_pattern {
	const struct pattern *pattern;
	struct branch *branch;
	LIST_ENTRY(indexed_pattern) in_branch;
};

struct pattern_index *pattern_index_new(void);
/* The index must be empty. */
void pattern_index_free(struct pattern_index *index);

void pattern_index_add(struct pattern_index *index, struct indexed_pattern *entry,
                       const struct pattern *pattern);
void pattern_index_remove(struct indexed_pattern *entry);

struct pattern_matches {
	struct indexed_pattern **entries;
	size_t count;
	size_t work; /* what the search cost */
};

/* False only if no pattern matches. It is quick however many there are. */
bool pattern_index_may_match(struct pattern_index *index, struct span name);
/* The entries last until the next call of this function. */
struct pattern_matches pattern_index_match(struct pattern_index *index, struct span name);
