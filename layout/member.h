/* A node as the layout knows it: its delays to the others, and the dependents that it has. */
#pragma once

#include "layout/layout.h"

#include <sys/queue.h>

/* A running mean, from which samples can be taken back. */
struct mean {
	double sum;
	double count;
};

/* Each per second. */
struct traffic {
	double breaches; /* of the tolerances that depend on it, weighted by their importance */
	double updates;
};

/* Times are in seconds. */
struct layout_member {
	void *owner;
	unsigned degree;
	double send_cost;
	bool sends_in_batches; /* then send_cost is that of one write of all that waits */
	bool is_admitted;
	bool is_absent;
	bool is_removed; /* it is freed once no placement draws on it */

	/*
	 * Never iterate over these tables: their order depends on addresses, and runs must repeat.
	 */
	GHashTable *delays; /* by the other member */
	struct mean mean_delay;
	GHashTable *links; /* by dependent: how many edges, the backbone's included, use the link */
	unsigned provider_count;
	TAILQ_HEAD(, placement) placements;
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

struct layout_member *member_new(struct layout *layout, void *owner, unsigned degree);
/* Takes it off the list of members, and frees the slots that it took at its providers. */
void member_retire(struct layout *layout, struct layout_member *member);
void member_free(struct layout_member *member);

void member_set_delay(struct layout *layout, struct layout_member *a, struct layout_member *b,
                      nanos delay);
/* As measured or else estimated, and INFINITY for a pair that is out of reach. */
double member_delay(const struct layout *layout, const struct layout_member *a,
                    const struct layout_member *b);

void member_link(struct layout_member *provider, struct layout_member *dependent);
void member_unlink(struct layout_member *provider, struct layout_member *dependent);
bool member_is_linked(const struct layout_member *provider, const struct layout_member *dependent);
unsigned member_dependents(const struct layout_member *member);
/* Whether its degree allows it this dependent. */
bool member_has_room(const struct layout_member *provider, const struct layout_member *dependent);

/*
 * These two limit optional links, which only improve a tree, so that room is left for repairs and
 * newcomers.
 */
unsigned member_spare_links(const struct layout_member *provider);
bool member_may_add_provider(const struct layout *layout, const struct layout_member *provider,
                             const struct layout_member *dependent);
/*
 * Whether a new link from this provider would add heartbeats. One from the source adds none, since
 * every member is connected to the source already.
 */
bool member_link_has_heartbeats(const struct layout *layout, const struct layout_member *provider);

/* The send cost to plan with. Full cooperation ignores the cost, so it is then 0. */
double member_planned_send_cost(const struct layout *layout, const struct layout_member *member);

/* A reported lag decays with time, so that a member that has recovered is used again. */
void member_set_lag(const struct layout *layout, struct layout_member *member, nanos lag);
double member_lag(const struct layout *layout, const struct layout_member *member);
