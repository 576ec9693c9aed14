/* Rewrites an expression so that as much of it as can be reads one source. */
#pragma once

#include "combiner/owners.h"

/* The rules that decide which subexpressions become parts. */
struct split_rules {
	const struct owners *owners;
	/*
	 * A window over several sources is an item of its own, so that its readers share one
	 * history.
	 */
	bool windows_are_parts;
	/* No arithmetic goes to the sources, as two parts of a window would sample one item. */
	bool keeps_items_apart;
};

bool expression_is_part(const struct expression *expression, const struct split_rules *rules);

/*
 * Returns a new tree with the same value. Outside its parts, lists of sum, avg and count have
 * become sums, each comparison is with 0, and a sum, min, max, `and` or `or` has one operand for
 * each source, in order of first appearance, beside those that read several.
 */
struct expression *expression_regroup(const struct expression *expression,
                                      const struct split_rules *rules);
