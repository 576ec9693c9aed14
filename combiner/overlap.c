#include "combiner/overlap.h"

#include "combiner/owners.h"
#include "core/value/pattern.h"

/* An item or a pattern that a part reads. */
struct mention {
	const struct part *part;
	const char *text;
	struct pattern *pattern; /* NULL for an item */
};

struct overlap {
	GHashTable *items; /* the part that reads each, by name */
	GArray *mentions;
	GArray *patterns; /* those of the mentions that have one */
};

static void clear_mention(void *mention)
{
	pattern_free(((struct mention *)mention)->pattern);
}

struct overlap *overlap_new(void)
{
	struct overlap *overlap = g_new(struct overlap, 1);

	*overlap = (struct overlap){g_hash_table_new(g_str_hash, g_str_equal),
	                            g_array_new(false, false, sizeof(struct mention)),
	                            g_array_new(false, false, sizeof(struct mention))};
	g_array_set_clear_func(overlap->patterns, clear_mention);
	return overlap;
}

void overlap_free(struct overlap *overlap)
{
	g_hash_table_unref(overlap->items);
	g_array_unref(overlap->mentions);
	g_array_unref(overlap->patterns);
	g_free(overlap);
}

/* Two patterns are taken to share an item unless they start differently, or end differently. */
static bool may_share_item(const struct mention *a, const struct mention *b)
{
	if (!a->pattern || !b->pattern)
		return a->pattern ? pattern_matches(a->pattern, span_of(b->text))
		                  : pattern_matches(b->pattern, span_of(a->text));
	size_t prefix = MIN(pattern_prefix(span_of(a->text)).length,
	                    pattern_prefix(span_of(b->text)).length);
	const char *a_end = a->text + strlen(a->text);
	const char *b_end = b->text + strlen(b->text);

	while (a_end-- > a->text && b_end-- > b->text && !strchr("*?]\\", *a_end) &&
	       !strchr("*?]\\", *b_end))
		if (*a_end != *b_end)
			return false;
	return !strncmp(a->text, b->text, prefix);
}

static bool meets_any(const struct mention *mention, const GArray *earlier)
{
	for (guint i = 0; i < earlier->len; i++) {
		const struct mention *other = &g_array_index(earlier, struct mention, i);

		if (other->part != mention->part && other->part->owner == mention->part->owner &&
		    may_share_item(mention, other))
			return true;
	}
	return false;
}

bool overlap_add(struct overlap *overlap, const struct part *part,
                 const struct expression *expression)
{
	struct mention mention = {part, expression->text, NULL};
	bool overlaps = false;

	if (expression->operation == OPERATION_ITEM) {
		const struct part *reader = g_hash_table_lookup(overlap->items, mention.text);

		overlaps = (reader && reader != part) || meets_any(&mention, overlap->patterns);
		g_hash_table_insert(overlap->items, expression->text, (void *)part);
		g_array_append_val(overlap->mentions, mention);
	} else if (expression_has_pattern(expression)) {
		mention.pattern = pattern_new(span_of(mention.text), NULL);
		overlaps = meets_any(&mention, overlap->mentions);
		g_array_append_val(overlap->mentions, mention);
		g_array_append_val(overlap->patterns, mention);
	}
	for (unsigned i = 0; i < expression->operands->len; i++)
		overlaps |= overlap_add(overlap, part, expression_operand(expression, i));
	return overlaps;
}
