/* A set of names, packed together so that a pattern can be tried on millions of them quickly. */
#pragma once

#include "core/value/pattern.h"

struct names *names_new(void);
void names_free(struct names *names);

/* The name must not be in the set. */
void names_add(struct names *names, struct span name);
/* The name must be in the set. */
void names_remove(struct names *names, struct span name);

/* Visits each match. The name that `visit` gets ends in a NUL. */
void names_match(const struct names *names, const struct pattern *pattern,
                 void (*visit)(void *context, struct span name), void *context);
