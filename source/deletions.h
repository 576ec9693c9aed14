/* The latest deletions, kept so that a publisher that missed one cannot undo it with a restore. */
#pragma once

#include "base/nanos.h"
#include "base/span.h"

struct deletions *deletions_new(void);
void deletions_free(struct deletions *deletions);

void deletions_add(struct deletions *deletions, struct span name, nanos time);
/* When the name was last deleted, or 0 if that is not remembered. */
nanos deletions_time(const struct deletions *deletions, struct span name);
/* Visits the deletions, roughly from the oldest to the newest. */
void deletions_each(const struct deletions *deletions,
                    void (*visit)(void *context, struct span name, nanos time), void *context);
