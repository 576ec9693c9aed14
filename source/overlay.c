/* The overlay as the layout has it, for those who ask. */
#include "source/member.h"

static int compare_ids(gconstpointer first, gconstpointer second)
{
	const struct member *a = *(struct member *const *)first,
			    *b = *(struct member *const *)second;

	return (a->id > b->id) - (a->id < b->id);
}

static GPtrArray *names_of_dependents(const struct member *member, const struct layout_item *item)
{
	GPtrArray *dependents = layout_dependents(member->source->layout, member->planned, item);

	g_ptr_array_sort(dependents, compare_ids);
	for (guint i = dependents->len; i-- > 0;) {
		const struct member *dependent = dependents->pdata[i];

		if (dependent->is_absent)
			g_ptr_array_remove_index(dependents, i);
		else
			dependents->pdata[i] = dependent->name;
	}
	return dependents;
}

static void clear_status(gpointer status)
{
	g_ptr_array_unref(((struct member_status *)status)->dependents);
}

GArray *source_overlay(const struct source *source, const char *item_name)
{
	GArray *overlay = g_array_new(FALSE, FALSE, sizeof(struct member_status));
	const struct item *item =
		item_name ? item_find(&source->membership, span_of(item_name)) : NULL;
	const struct layout_item *planned = item ? followed_item_of(item)->planned : NULL;

	g_array_set_clear_func(overlay, clear_status);
	for (guint i = 0; i < source->members->len; i++) {
		const struct member *member = source->members->pdata[i];

		if (!member_is_present(member))
			continue;
		struct member_status status = {
			.name = member->name,
			.address = member->address,
			.level = layout_level(source->layout, member->planned),
			.load = member->link ? member->load : node_stats(source->node).load,
			.dependents = item_name && !planned ? g_ptr_array_new()
		                                            : names_of_dependents(member, planned),
		};

		g_array_append_val(overlay, status);
	}
	return overlay;
}

size_t source_sample_addresses(const struct source *source, uint32_t random, const char **addresses,
                               size_t most)
{
	const GPtrArray *members = source->members;
	size_t tries = MIN(most, members->len), count = 0;

	for (size_t i = 0; i < tries; i++) {
		const struct member *member =
			members->pdata[(random + i * members->len / tries) % members->len];

		if (member_is_present(member))
			addresses[count++] = member->address;
	}
	return count;
}
