/* Reports the overlay's members and links, as the layout has them. */
#include "source/member.h"

static int compare_ids(gconstpointer first, gconstpointer second)
{
	const struct member *a = *(struct member *const *)first,
			    *b = *(struct member *const *)second;

	return (a->id > b->id) - (a->id < b->id);
}

static GArray *list_links(const struct member *member, const struct layout_item *item)
{
	g_autoptr(GPtrArray) dependents =
		layout_dependents(member->source->layout, member->planned, item);
	GArray *links = link_statuses_new();

	g_ptr_array_sort(dependents, compare_ids);
	for (guint i = 0; i < dependents->len; i++) {
		const struct member *dependent = dependents->pdata[i];
		struct link_status link = {
			.provider = member->name,
			.dependent = dependent->name,
			.items = item ? 1
		                      : layout_carried_items(member->planned, dependent->planned),
			.trunk = member->id == MEMBER_SOURCE && dependent->link
		                         ? dependent->link->trunk
		                         : NULL,
		};

		if (!dependent->is_absent)
			g_array_append_val(links, link);
	}
	return links;
}

static void clear_status(gpointer status)
{
	g_array_unref(((struct member_status *)status)->links);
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
			.level = layout_level(member->planned),
			.load = i > 0 ? member->load : node_stats(source->node).load,
			.rates = i > 0 ? load_snapshots_rates(&member->snapshots, &member->load,
		                                              member->load_at)
		                       : node_rates(source->node),
			.links = item_name && !planned ? link_statuses_new()
		                                       : list_links(member, planned),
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
