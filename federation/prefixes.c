#include "federation/prefixes.h"

/* Should two claims have one prefix, the later claimant gets it. */
void prefixes_rebuild(struct federation *federation)
{
	prefix_map_clear(&federation->by_prefix);
	for (guint i = federation->claimants->len; i-- > 0;)
		for (GStrv prefix = claimant_at(federation, i)->claim->prefixes; *prefix; prefix++)
			prefix_map_add(&federation->by_prefix, *prefix, i);
}

struct claimant *prefixes_owner(const struct federation *federation, struct span name)
{
	unsigned owner;

	/* Most overlays have one source, which owns every name. */
	if (prefix_map_is_uniform(&federation->by_prefix) && federation->claimants->len == 1)
		return claimant_at(federation, 0);
	return prefix_map_find(&federation->by_prefix, name, &owner)
	               ? claimant_at(federation, owner)
	               : NULL;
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
