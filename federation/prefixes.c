#include "federation/prefixes.h"

#include "common/span_table.h"

struct prefix {
	struct span text;
	struct claimant *owner;
};

void prefixes_rebuild(struct federation *federation)
{
	bool occurs[NAME_MAX_LENGTH + 1] = {0};

	g_hash_table_remove_all(federation->by_prefix);
	for (guint i = 0; i < federation->claimants->len; i++) {
		struct claimant *owner = claimant_at(federation, i);

		for (GStrv text = owner->claim->prefixes; *text; text++) {
			struct prefix *prefix =
				span_table_entry_new(sizeof(*prefix), span_of(*text));

			prefix->owner = owner;
			occurs[prefix->text.length] = true;
			g_hash_table_add(federation->by_prefix, prefix);
		}
	}
	g_array_set_size(federation->prefix_lengths, 0);
	for (size_t length = NAME_MAX_LENGTH + 1; length-- > 0;)
		if (occurs[length])
			g_array_append_val(federation->prefix_lengths, length);
}

struct claimant *prefixes_owner(const struct federation *federation, struct span name)
{
	const GArray *lengths = federation->prefix_lengths;

	/* Most overlays have one source, which owns every name. */
	if (lengths->len == 1 && g_array_index(lengths, size_t, 0) == 0 &&
	    federation->claimants->len == 1)
		return claimant_at(federation, 0);
	for (guint i = 0; i < lengths->len; i++) {
		struct span start = {name.bytes, g_array_index(lengths, size_t, i)};
		const struct prefix *prefix =
			start.length <= name.length
				? g_hash_table_lookup(federation->by_prefix, &start)
				: NULL;

		if (prefix)
			return prefix->owner;
	}
	return NULL;
}

static bool has_prefix_under(const struct claim *claim, struct span start)
{
	for (GStrv prefix = claim->prefixes; *prefix; prefix++)
		if (!strncmp(*prefix, start.bytes, start.length))
			return true;
	return false;
}

void prefixes_owners_under(const struct federation *federation, struct span start,
                           GPtrArray *memberships)
{
	const struct claimant *above = prefixes_owner(federation, start);

	for (guint i = 0; i < federation->claimants->len; i++) {
		const struct claimant *claimant = claimant_at(federation, i);

		if (claimant == above || has_prefix_under(claimant->claim, start))
			g_ptr_array_add(memberships, claimant->membership);
	}
}
