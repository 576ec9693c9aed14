/* The items that a token names, as a list of patterns. NULL stands for every item. */
#pragma once

#include "core/value/name.h"

#define SCOPE_ERROR g_quark_from_static_string("nearcast-scope")

/* The refusal of one name begins so. Clients use that to tell it from the refusal of a role. */
#define SCOPE_REFUSAL "this token may not "

enum scope_error { SCOPE_FORBIDDEN, SCOPE_OVER_LIMIT };

struct scope;

/* Returns NULL, and says why, if a text is not a pattern. With no pattern it allows nothing. */
struct scope *scope_new(const struct span *patterns, size_t count, GError **error);
/* Both take NULL. */
struct scope *scope_ref(struct scope *scope);
void scope_unref(struct scope *scope);

bool scope_allows(const struct scope *scope, struct span name);

/* True only if the scope allows all that the pattern matches. An unusual case may give false. */
bool scope_contains(const struct scope *scope, struct span pattern);

/*
 * Whether a client with this scope may be told of a source's prefix. It may if one of its patterns
 * starts with the prefix, or matches every name that does.
 */
bool scope_knows_prefix(const struct scope *scope, const char *prefix);

/*
 * Appends prefixes, as struct span, such that each name which both the scope and the pattern match
 * starts with one of them. They point into those two.
 */
void scope_list_prefixes(const struct scope *scope, struct span pattern, GArray *prefixes);

/* Whether the scopes have the same patterns, in the same order. */
bool scope_equals(const struct scope *a, const struct scope *b);

/* The cost of scope_allows(), in the units of core/state/work.h. */
size_t scope_work(const struct scope *scope);

/* Sets a SCOPE_FORBIDDEN error, and returns false. The verb is "read" or "publish". */
bool scope_refuse(const char *verb, struct span name, GError **error);
