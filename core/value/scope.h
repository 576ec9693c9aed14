/* The items that a token names, as a list of patterns. NULL stands for every item. */
#pragma once

#include "core/value/name.h"

#define SCOPE_ERROR g_quark_from_static_string("nearcast-scope")

/* How a refusal of one name begins. A client tells it from that of a whole role by this. */
#define SCOPE_REFUSAL "this token may not "

enum scope_error { SCOPE_FORBIDDEN, SCOPE_OVER_LIMIT };

struct scope;

/* Returns NULL, and says why, if a text is not a pattern. With no pattern it allows nothing. */
struct scope *scope_new(const struct span *patterns, size_t count, GError **error);
/* Both take NULL. */
struct scope *scope_ref(struct scope *scope);
void scope_unref(struct scope *scope);

bool scope_allows(const struct scope *scope, struct span name);

/* True only if it allows every name that the pattern matches. It may miss an unusual case. */
bool scope_contains(const struct scope *scope, struct span pattern);

/* Whether the scope's holder may be told of the prefix: it starts a pattern, or lies within one. */
bool scope_knows_prefix(const struct scope *scope, const char *prefix);

/* Whether they have the same patterns, in the same order. */
bool scope_equals(const struct scope *a, const struct scope *b);

/* What scope_allows() takes, in the units of core/state/work.h. */
size_t scope_work(const struct scope *scope);

/* Sets a SCOPE_FORBIDDEN error, and returns false. The verb is "read" or "publish". */
bool scope_refuse(const char *verb, struct span name, GError **error);
