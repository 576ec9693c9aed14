/* Finds parts that read the same item, so that one publish would give a sample from each. */
#pragma once

#include "combiner/formula.h"

struct overlap;

struct overlap *overlap_new(void);
void overlap_free(struct overlap *overlap);

/* Returns whether the part could read an item that an earlier one does. */
bool overlap_add(struct overlap *overlap, const struct part *part,
                 const struct expression *expression);
