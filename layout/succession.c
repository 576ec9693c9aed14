/* Rebuilds the layout that another leader had, from what its members say. */
#include "layout/backbone.h"
#include "layout/route.h"
#include "layout/sweep.h"

void layout_set_paused(struct layout *layout, bool is_paused)
{
	layout->is_paused = is_paused;
	if (is_paused)
		return;
	/* A member may still be relaying an item for a dependent that has gone. */
	for (unsigned i = 0; i < layout->members->len; i++)
		if (layout->members->pdata[i] != layout->source)
			sweep_start(layout, layout->members->pdata[i], placement_release_if_idle);
	route_retry(layout);
}

void layout_readmit(struct layout *layout, struct layout_member *member,
                    struct layout_member *parent)
{
	for (const struct layout_member *above = parent; above; above = above->parent)
		if (above == member)
			parent = NULL;
	member->is_admitted = true;
	backbone_set_parent(layout, member, parent);
	layout->has_orphans |= !parent;
}

/* A placement that has no provider is stranded, until its member names one or the pause ends. */
void layout_keep(struct layout *layout, struct layout_member *member, struct layout_item *item,
                 struct layout_member *provider, const struct terms *terms)
{
	struct placement *placement = placement_get(layout, member, item);

	if (placement->provider)
		return;
	placement_set_stranded(layout, placement, true);
	if (!provider)
		return;
	placement_mark_descendants(layout, placement);
	struct placement *above = placement_get(layout, provider, item);

	if (placement_is_marked(layout, above))
		return;
	placement->terms = *terms;
	placement_link(layout, placement, above);
	if (!placement_can_provide(above))
		placement_set_stranded(layout, above, true);
}
