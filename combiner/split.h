/* Splits an expression into the largest parts that each read one source, and a formula of them. */
#pragma once

#include "combiner/formula.h"
#include "combiner/owners.h"

enum { SPLIT_MAX_PARTS = 1000 };

struct split {
	struct expression *tree; /* regrouped */
	struct formula *root;
	GPtrArray *parts;  /* each once, in order of first appearance */
	size_t size;       /* how many formulas it has */
	bool has_siblings; /* two parts are at one source, and can change together */
	/* Of a sampled split: one publish may give the root two samples, or none. */
	bool miscounts_samples;
};

static inline struct part *split_part(const struct split *split, unsigned index)
{
	return g_ptr_array_index(split->parts, index);
}

/* An error names the column. The text is not used afterwards. */
struct split *split_new(struct span expression, const struct owners *owners, GError **error);
/* Like split_new(), but the root has a sample for each publish, as a window's argument does. */
struct split *split_new_sampled(struct span expression, const struct owners *owners,
                                GError **error);
void split_free(struct split *split);

typedef struct split split_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(split_type, split_free)

/* Adds a delegated part as a term of the sum, or with NULL in place of the whole formula. */
struct part *split_add_delegated(struct split *split, struct formula *sum, const char *name,
                                 void *owner);
/* Drops the parts that the formula no longer reads. */
void split_drop_unused_parts(struct split *split);

/* Whether two splits of one expression have the same parts, with the same owners. */
bool split_equals(const struct split *a, const struct split *b);
