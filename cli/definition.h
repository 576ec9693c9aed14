/* The argument of --define. */
#pragma once

#include "core/value/name.h"

/* Splits NAME=EXPRESSION. The expression keeps its "=". */
bool definition_split(const char *text, struct span *name, struct span *expression, GError **error);
