/* A minimal host for queries: a table of items and a clock. Any error fails the test. */
#pragma once

#include "query/query.h"

struct host {
	struct queries *queries;
	GHashTable *items;
	GPtrArray *watches;
	nanos now;
	int followed;  /* how many items the queries read */
	int max_items; /* past which no more can be followed */
};

struct watch {
	struct query *query;
	struct value latest;
	GString *results; /* all so far, with spaces between */
};

struct host *host_new(void);
void host_free(struct host *host);

typedef struct host host_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(host_type, host_free)

/* `name` makes it a definition, and may be NULL. Returns NULL if it is refused. */
struct watch *host_try(struct host *host, const char *name, struct span expression, GError **error);
struct watch *host_watch(struct host *host, const char *expression);
void host_define(struct host *host, const char *name, const char *expression);
void host_assert_refuses(struct host *host, const char *name, const char *expression,
                         const char *message);

/* Takes "A 1 B 2 A nan": each pair is one observation. */
void host_publish(struct host *host, const char *observations);
void host_observe(struct host *host, const char *name, const char *value);
/* Sets a value that is no observation, as when it comes back from a store. */
void host_restore(struct host *host, const char *name, const char *value);
const char *host_value(const struct host *host, const char *name);
void host_expire(struct host *host, const char *name);
/* Moves the clock on, stopping at each deadline on the way. */
void host_wait(struct host *host, nanos duration);
