/* Three sources with no network between them, and an expression that is split among them. */
#pragma once

#include "combiner/split.h"
#include "tests/query/host.h"

enum { SOURCES = 3 };

/* A name's first letter decides its owner: A and B the first source, C the second, D the third. */
struct sources {
	struct host *hosts[SOURCES];
	struct owners owners;
	struct split *split;
	GPtrArray *watches; /* one for each part */
};

/* `split` is NULL if the expression is refused. */
struct sources *sources_new(const char *expression, GError **error);
void sources_free(struct sources *sources);

typedef struct sources sources_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sources_type, sources_free)

void sources_publish(struct sources *sources, const char *name, const char *value);

static inline struct part *sources_part(const struct sources *sources, unsigned index)
{
	return sources->split->parts->pdata[index];
}

/* What the part's source has. */
const struct value *sources_truth(const struct sources *sources, unsigned index);
/* Gives the part that value. */
void sources_send(struct sources *sources, unsigned index);
