/* How much of a node a connection with a signed token, or its holder, takes or may take. */
#pragma once

#include "core/value/scope.h"

#include <stdint.h>

enum resource {
	RESOURCE_SUBSCRIPTIONS, /* each match of a pattern is one too */
	RESOURCE_NAMES, /* of single items, which the source must keep even if unpublished */
	RESOURCE_PATTERNS,
	RESOURCE_EXPRESSIONS,
	RESOURCE_OPERANDS,
	RESOURCE_SAMPLES,     /* that sliding windows may hold */
	RESOURCE_CONNECTIONS, /* of one holder */
	RESOURCE_ITEMS,       /* that one holder has created at a source */
	RESOURCES,
};

/* A wide pattern counts as so many, since its matches cost time or memory and are not counted. */
enum { COSTLY_PATTERN = 5 };

struct quota {
	uint32_t of[RESOURCES];
};

extern const struct quota default_quota, one_subscription;

/* As a token's "limits" claim spells it. */
const char *resource_name(enum resource resource);
bool resource_parse(enum resource *resource, const char *name, GError **error);

/* Stops at the largest count, which no limit allows. */
void quota_count(struct quota *quota, enum resource resource, uint64_t amount);

/* Whether the cost fits. The error is SCOPE_OVER_LIMIT, and ends with `whose` limit it is. */
bool quota_check(const struct quota *used, const struct quota *cost, const struct quota *limits,
                 const char *whose, GError **error);
void quota_take(struct quota *used, const struct quota *cost);
void quota_give_back(struct quota *used, const struct quota *cost);
