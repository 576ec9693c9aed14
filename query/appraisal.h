/* Whether a token lets an expression be read, and what that costs. Only the text decides. */
#pragma once

#include "core/value/quota.h"

/* Adds to `cost`. An aggregate that could match an item outside the scope is refused. */
bool expression_appraise(struct span text, const struct scope *scope, struct quota *cost,
                         GError **error);
