/*
 * What the files of federation/ share. Each file calls only those before it:
 *
 *   claim, neighbour, merge     claims, and how nodes exchange and judge them
 *   tunnel, call_back, reach    keeping in touch with the sources
 *   prefixes, route             giving each name to its owner
 *   replicas, review            acting on changes
 *   federation                  what the rest of the node sees
 */
#pragma once

#include "common/prefix_map.h"
#include "core/clients/subscriber.h"
#include "core/link/link.h"
#include "core/state/item.h"
#include "federation/federation.h"

/* A deadline that has always passed. */
#define AT_ONCE ((nanos)1)

struct federation {
	/* Its links lead to neighbours. Its items, which nobody owns, have no values. */
	struct membership membership;
	struct node *node;
	char *name;
	char *address;
	GRand *random;
	struct subscriber wants; /* stands for the operator's --want */

	struct source *source; /* or NULL */
	struct claimant *own;  /* NULL until that source has claimed */
	GStrv prefixes;        /* which that source has claimed */
	GPtrArray *claimants;
	GHashTable *by_name;
	struct prefix_map by_prefix; /* to indexes in `claimants` */
	uint64_t changes;            /* rises with each thing that neighbours should be told */
	uint64_t told;               /* `changes`, when all neighbours were last told */

	struct replica *replica;  /* NULL unless its own source is one */
	uint64_t replica_changes; /* the replica's count, at the last review */
	struct neighbour *leader; /* NULL unless that replica is a standby */

	TAILQ_HEAD(, neighbour) neighbours;
	nanos neighbours_deadline;
	struct tunnels *tunnels;

	struct router router;
	struct combiner *combiner;
	struct job rerouting;
	struct membership *rerouted; /* whose items the job is going through */
	struct table_walk reroute_walk;

	bool needs_review;
	bool has_lost_a_source; /* these three since the last review */
	bool have_claims_changed;
	bool have_prefixes_changed;
	bool has_heard_claims; /* of others, from a seed or from its store */
	bool knows_owners;
	bool is_superseded;
	bool is_leaving;
	char *refusal;
	void (*save)(void *context, const char *text);
	void *save_context;
};

static inline struct federation *federation_of(const struct membership *membership)
{
	return (struct federation *)membership;
}

/* A replica tells nobody of its claim until it leads, or has adopted its leader's claim. */
static inline bool claimant_is_tentative(const struct federation *federation,
                                         const struct claimant *claimant)
{
	return federation->replica && claimant == federation->own && !claimant->claim->epoch;
}

static inline struct claimant *claimant_at(const struct federation *federation, guint index)
{
	return federation->claimants->pdata[index];
}

static inline struct claimant *claimant_named(const struct federation *federation, const char *name)
{
	return g_hash_table_lookup(federation->by_name, name);
}
