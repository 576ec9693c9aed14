/* Keeps other sites' pages away from a node that their visitor's browser can reach. */
#pragma once

#include "common/error.h"

struct guard;

/* The lists end with NULL, and may be NULL. A host of "*" stands for any. */
struct guard *guard_new(const char *const *origins, const char *const *hosts, GError **error);
void guard_free(struct guard *guard);

/* Takes a name, with or without a port. */
void guard_allow_host(struct guard *guard, const char *host);

/*
 * Checks a Host header. Whoever owns a name can point it at this node, whose replies the browser
 * then hands to that name's pages: DNS rebinding. Nobody can do so with an IP address.
 */
bool guard_check_host(const struct guard *guard, const char *host, GError **error);

/* Checks an Origin header, which is "" unless a page makes the request. */
bool guard_check_origin(const struct guard *guard, const char *origin, const char *host,
                        bool publishes, GError **error);
