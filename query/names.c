#include "query/names.h"

#include "common/span_table.h"

struct names {
	GString *packed; /* each name and a NUL */
	size_t count;    /* of those */
	/* The packed names that have left the set. Finding each one's place would take a scan. */
	GHashTable *removed;
};

struct names *names_new(void)
{
	struct names *names = g_new(struct names, 1);

	*names = (struct names){.packed = g_string_new(NULL), .removed = span_table_new(g_free)};
	return names;
}

void names_free(struct names *names)
{
	g_string_free(names->packed, TRUE);
	g_hash_table_unref(names->removed);
	g_free(names);
}

static void pack(void *context, struct span name)
{
	struct names *names = context;

	g_string_append_len(names->packed, name.bytes, (gssize)name.length);
	g_string_append_c(names->packed, '\0');
	names->count++;
}

void names_add(struct names *names, struct span name)
{
	if (g_hash_table_size(names->removed) == 0 || !g_hash_table_remove(names->removed, &name))
		pack(names, name);
}

/* Without a pattern, it visits every name in the set. */
void names_match(const struct names *names, const struct pattern *pattern,
                 void (*visit)(void *context, struct span name), void *context)
{
	for (size_t at = 0; at < names->packed->len;) {
		struct span name = span_of(names->packed->str + at);

		if ((!pattern || pattern_matches(pattern, name)) &&
		    !g_hash_table_contains(names->removed, &name))
			visit(context, name);
		at += name.length + 1;
	}
}

static void repack(struct names *names)
{
	struct names before = *names;

	names->packed = g_string_new(NULL);
	names->count = 0;
	names_match(&before, NULL, pack, names);
	g_string_free(before.packed, TRUE);
	g_hash_table_remove_all(names->removed);
}

void names_remove(struct names *names, struct span name)
{
	g_hash_table_add(names->removed, span_table_entry_new(sizeof(struct span), name));
	if (g_hash_table_size(names->removed) > names->count / 2)
		repack(names);
}
