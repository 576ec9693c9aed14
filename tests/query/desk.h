/* The least host that queries need: a table of items and a clock. Any error fails the test. */
#pragma once

#include "query/query.h"

struct desk {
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

struct desk *desk_new(void);
void desk_free(struct desk *desk);

typedef struct desk desk_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(desk_type, desk_free)

/* `name` makes it a definition, and may be NULL. Returns NULL if it is refused. */
struct watch *desk_try(struct desk *desk, const char *name, struct span expression, GError **error);
struct watch *desk_watch(struct desk *desk, const char *expression);
void desk_define(struct desk *desk, const char *name, const char *expression);
void desk_assert_refuses(struct desk *desk, const char *name, const char *expression,
                         const char *message);

/* Takes "A 1 B 2 A nan": each pair is one observation. */
void desk_publish(struct desk *desk, const char *observations);
void desk_observe(struct desk *desk, const char *name, const char *value);
void desk_expire(struct desk *desk, const char *name);
/* Moves the clock on, stopping at each deadline on the way. */
void desk_wait(struct desk *desk, nanos duration);
