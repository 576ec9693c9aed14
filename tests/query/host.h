/* A minimal host for queries: a table of items and a clock. Any error fails the test. */
#pragma once

#include "query/query.h"

struct host {
	struct queries *queries;
	struct work work;
	struct catalog catalog;
	GHashTable *items;
	GPtrArray *watches;
	nanos now;
	int followed;        /* how many items the queries read */
	int max_items;       /* past which no more can be followed */
	bool allows_repeats; /* of a result, as when an instant changes it and changes it back */
	bool is_full;        /* it has no memory to spare */
};

struct watch {
	struct query *query;
	struct value latest;
	GString *results; /* all so far, with spaces between; (1) in a stream is no sample */
};

/* host_new() never puts work off. A host with a budget needs its turns run. */
struct host *host_new(void);
struct host *host_new_with_budget(int64_t budget);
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
void host_delete(struct host *host, const char *name);

/* Gives what was put off its slice, and ends the turn. Returns whether any is left. */
bool host_turn(struct host *host);
void host_settle(struct host *host);
/* Moves the clock on, stopping at each deadline on the way. */
void host_wait(struct host *host, nanos duration);
