/* A node as the layout knows it: its delays to the others, and the dependents that it has. */
#pragma once

#include "layout/layout.h"

#include <sys/queue.h>

/* A running mean, from which samples can be taken back. */
struct mean {
	double sum;
	double count;
};

/* Rates, per second. */
struct traffic {
	double breaches; /* of the tolerances that depend on it, weighted by their importance */
	double updates;
};

/* What one member sends to one dependent. */
struct planned_link {
	unsigned edges;  /* that use the link, the backbone's included */
	double breaches; /* per second, as forecast over all items */
};

struct placement;

typedef void placement_visitor(struct layout *layout, struct placement *placement);

/* The sweeps that are running or waiting at one member; see layout/sweep.h. */
struct sweeps {
	struct job job;
	struct layout *layout;
	placement_visitor **visitors; /* the running one first; no visitor waits twice */
	unsigned count;
	struct placement *next;
};

/* Times are in seconds. */
struct layout_member {
	void *owner;
	unsigned degree;
	nanos stale_after;
	double given_send_cost; /* by --send-cost, or as measured when it joined */
	double send_cost;
	double uplink;         /* in bytes a second, as last planned for; 0 if it is not known */
	bool sends_in_batches; /* then send_cost is that of one write of all that waits */
	bool has_thin_link;    /* of its own, which is then taken to be its uplink too */
	bool is_admitted;
	bool is_tunnelled;
	bool is_absent;
	bool is_removed; /* it is freed once no placement draws on it */

	/* These hash tables are ordered by address, so no decision may depend on their order. */
	GHashTable *delays; /* by the other member */
	struct mean mean_delay;
	GHashTable *links; /* struct planned_link, by dependent */
	unsigned provider_count;
	TAILQ_HEAD(, placement) placements;
	struct sweeps sweeps;
	struct placement *next_to_weigh; /* where review.c goes on; NULL for the first */
	size_t need_count;
	nanos overloaded_at; /* when it last reported an overload */
	double lag;          /* of its last lasting overload, at `lagged_at` */
	nanos lagged_at;
	struct traffic sent; /* as forecast, over all items */

	struct layout_member *parent;
	LIST_HEAD(, layout_member) children;
	LIST_ENTRY(layout_member) among_siblings;
	unsigned child_count;
	unsigned level;
	bool is_rooted; /* its parents lead to the source */
};

static inline double mean_or(struct mean mean, double otherwise)
{
	return mean.count > 0 ? mean.sum / mean.count : otherwise;
}

static inline void traffic_add(struct traffic *sum, struct traffic part, double times)
{
	sum->breaches += times * part.breaches;
	sum->updates += times * part.updates;
}

struct layout_member *member_new(struct layout *layout, void *owner,
                                 const struct member_settings *settings);
/* Takes the member off the list of members, and frees the slots that it took at its providers. */
void member_retire(struct layout *layout, struct layout_member *member);
void member_free(struct layout_member *member);
/* Frees a member that has been removed, once nothing refers to it. */
void member_free_if_unused(struct layout_member *member);

void member_set_delay(struct layout *layout, struct layout_member *a, struct layout_member *b,
                      nanos delay);
/* As measured or else estimated, and INFINITY for a pair that is out of reach. */
double member_delay(const struct layout *layout, const struct layout_member *a,
                    const struct layout_member *b);

/*
 * Whether the provider's --stale-after allows it this dependent. A provider with a longer setting
 * would notice a failure above it too late for the dependent. The source may feed anyone, as
 * nothing is above it.
 */
bool member_may_feed(const struct layout *layout, const struct layout_member *provider,
                     const struct layout_member *dependent);

/* A link counts its uses, and lasts until the last of them has been unlinked. */
void member_link(struct layout *layout, struct layout_member *provider,
                 struct layout_member *dependent);
void member_unlink(struct layout *layout, struct layout_member *provider,
                   struct layout_member *dependent);
/* NULL if there is none. */
struct planned_link *member_find_link(const struct layout_member *provider,
                                      const struct layout_member *dependent);
bool member_is_linked(const struct layout_member *provider, const struct layout_member *dependent);
unsigned member_dependents(const struct layout_member *member);
/* Whether the provider's degree allows it this dependent. */
bool member_has_room(const struct layout_member *provider, const struct layout_member *dependent);

/*
 * An optional link only improves a tree. The next two functions limit such links, so that room is
 * left for repairs and newcomers.
 */
unsigned member_spare_links(const struct layout_member *provider);
bool member_may_add_provider(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent);

/* Returns whether the member's uplink has changed so much that its items should be planned anew. */
bool member_set_load(struct layout_member *member, const struct load *load, double own_link);
/* The seconds for which the headers of one packet occupy the member's uplink. */
double member_header_time(const struct layout_member *member);

/* The send cost to plan with. Full cooperation ignores the cost, so it is then 0. */
double member_planned_send_cost(const struct layout *layout, const struct layout_member *member);

/* A reported lag decays with time, so that a member that has recovered is used again. */
void member_set_lag(const struct layout *layout, struct layout_member *member, nanos lag);
double member_lag(const struct layout *layout, const struct layout_member *member);
