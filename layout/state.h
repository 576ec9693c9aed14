/* What the parts of the layout builder share. Nothing outside layout/ includes this. */
#pragma once

#include "common/table.h"
#include "layout/placement.h"

struct layout {
	struct layout_options options;
	struct layout_host host;
	/* Picks among the members for which backbone_can_adopt() holds. NULL if there is none. */
	struct layout_member *(*choose_parent)(struct layout *layout, struct layout_member *member);
	nanos now;

	struct layout_member *source;
	GPtrArray *members; /* in order of arrival, without those removed */
	struct mean mean_delay;
	unsigned relay_links; /* links on which a repository is the provider */

	struct table placements;
	size_t item_count;
	size_t need_count;
	uint64_t assignments;
	uint64_t mark;

	/* Each stranded placement is in one of the next two lists. */
	LIST_HEAD(, placement) to_route;
	LIST_HEAD(, placement) stranded; /* no provider was found for them */
	struct job routing;
	bool is_retry_owed; /* to `stranded`, once `to_route` is empty */
	bool has_orphans;   /* some admitted member may lack a parent that it can reach */
	bool is_paused;
	nanos retry_at;
	uint64_t disruptions; /* members removed, and pairs found out of reach */

	TAILQ_HEAD(, layout_item) to_review;
	nanos reviews_resume_at;
	nanos demand_changed_at;
	nanos overloaded_at; /* when any member last reported an overload */
	GRand *random;
};
