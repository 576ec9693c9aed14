#include "source/deletions.h"

#include "common/span_table.h"

/* Once the newer table has this many deletions, it replaces the older one. */
enum { GENERATION = 10000 };

struct deletion {
	struct span name;
	nanos time;
};

struct deletions {
	GHashTable *newer;
	GHashTable *older;
};

struct deletions *deletions_new(void)
{
	struct deletions *deletions = g_new(struct deletions, 1);

	*deletions = (struct deletions){span_table_new(g_free), span_table_new(g_free)};
	return deletions;
}

void deletions_free(struct deletions *deletions)
{
	g_hash_table_unref(deletions->newer);
	g_hash_table_unref(deletions->older);
	g_free(deletions);
}

void deletions_add(struct deletions *deletions, struct span name, nanos time)
{
	struct deletion *deletion = span_table_entry_new(sizeof(*deletion), name);

	if (g_hash_table_size(deletions->newer) == GENERATION) {
		g_hash_table_unref(deletions->older);
		*deletions = (struct deletions){span_table_new(g_free), deletions->newer};
	}
	deletion->time = time;
	g_hash_table_add(deletions->newer, deletion);
}

nanos deletions_time(const struct deletions *deletions, struct span name)
{
	const struct deletion *deletion = g_hash_table_lookup(deletions->newer, &name);

	if (!deletion)
		deletion = g_hash_table_lookup(deletions->older, &name);
	return deletion ? deletion->time : 0;
}

void deletions_each(const struct deletions *deletions,
                    void (*visit)(void *context, struct span name, nanos time), void *context)
{
	GHashTable *const tables[] = {deletions->older, deletions->newer};
	GHashTableIter each;
	const struct deletion *deletion;

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_hash_table_iter_init(&each, tables[i]);
		while (g_hash_table_iter_next(&each, (gpointer *)&deletion, NULL))
			visit(context, deletion->name, deletion->time);
	}
}
