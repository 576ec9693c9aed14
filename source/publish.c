/* What publishers ask of the source. */
#include "source/published.h"

long source_publish(struct source *source, struct span name, const struct value *value,
                    GError **error)
{
	struct source_item *item = source_item_find(source, name);

	if (!item || !item->is_published)
		item = published_add(source, name, error);
	if (!item)
		return -1;
	published_take(item, value, 0);
	return item_follower_count(&item->item);
}

bool source_has_published(const struct source *source, struct span name)
{
	const struct source_item *item = source_item_find(source, name);

	return item && item->is_published;
}
