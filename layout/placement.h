/*
 * Who holds which item, and from whom. A placement is one member's position in one item's tree. It
 * lasts for as long as the member needs the item or another placement draws on it.
 */
#pragma once

#include "layout/member.h"
#include "layout/recent_values.h"

/* A placement's tie to its provider, or to a former provider that it may still draw on. */
struct edge {
	struct placement *provider;
	struct placement *dependent;
	uint64_t until; /* the assignment whose settling ends it, or 0 while it is current */
	LIST_ENTRY(edge) at_provider;
	LIST_ENTRY(edge) at_dependent;
};

struct placement {
	struct layout_member *member;
	struct layout_item *item;
	double need;     /* its member's own, or INFINITY */
	double tightest; /* of its own need and those of all that it feeds */
	struct terms terms;
	struct traffic feed;        /* as forecast */
	struct placement *provider; /* the one last assigned, if any */
	LIST_HEAD(, edge) providers;
	LIST_HEAD(, edge) dependents;
	uint64_t mark; /* see placement_mark_descendants() */
	TAILQ_ENTRY(placement) at_member;
	TAILQ_ENTRY(placement) at_item;
	LIST_ENTRY(placement) among_stranded;
	bool is_for_parts; /* see layout_set_need() */
	bool is_stranded;  /* it waits for a provider that it can use */
};

struct layout_item {
	void *owner;
	struct placement *root; /* the source's */
	TAILQ_HEAD(, placement) placements;
	unsigned placement_count;
	unsigned unsettled; /* edges that are no longer current */

	/* For the layout by items. */
	struct recent_values recent;
	struct plan *plan;       /* the moves still to be made, if any */
	uint64_t changes;        /* of the value, since the last review */
	unsigned demand_changes; /* of the needs, since the last review */
	unsigned backoff;        /* each step doubles the interval between reviews */
	double rate;             /* changes per second, at the last review */
	nanos added_at;
	nanos reviewed_at;
	nanos review_at; /* 0 if no review is planned */
	bool is_review_required;
	TAILQ_ENTRY(layout_item) among_reviews;
};

/* Frees the item and its placements, without telling the host or the members. */
void layout_item_free(struct layout *layout, struct layout_item *item);

struct placement *placement_find(const struct layout *layout, const struct layout_member *member,
                                 const struct layout_item *item);
/* Makes the placement if there is none. */
struct placement *placement_get(struct layout *layout, struct layout_member *member,
                                struct layout_item *item);
void placement_set_need(struct layout *layout, struct placement *placement, double need);
void placement_set_feed(struct placement *placement, struct traffic feed);
void placement_set_stranded(struct layout *layout, struct placement *placement, bool is_stranded);

/* Records a provider that the member already draws on, without making an assignment. */
void placement_link(struct layout *layout, struct placement *placement, struct placement *provider);
/* Tells the member of its provider, which may be NULL or the same as before, and of its terms. */
void placement_assign(struct layout *layout, struct placement *placement,
                      struct placement *provider);
/* Ends the edges that lasted until assignment `number`, and releases the providers left idle. */
void placement_settle(struct layout *layout, struct placement *placement, uint64_t number);
/*
 * Releases the placement if nothing needs it. That may free the placement, its providers, the item,
 * and members that have been removed.
 */
void placement_release_if_idle(struct layout *layout, struct placement *placement);

/* Whether the placement, which may be NULL, has the item to give. */
bool placement_can_provide(const struct placement *placement);

/*
 * Marks the placement and all that may draw on it, and unmarks all others. A marked placement must
 * not become its provider, as that would close a cycle.
 */
void placement_mark_descendants(struct layout *layout, struct placement *placement);
bool placement_is_marked(const struct layout *layout, const struct placement *placement);
