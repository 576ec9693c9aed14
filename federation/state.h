/* What the files of federation/ share. */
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
	struct claimant *own;  /* NULL until that has claimed */
	GStrv prefixes;        /* that it has claimed */
	GPtrArray *claimants;
	GHashTable *by_name;
	struct prefix_map by_prefix; /* to places among the claimants */
	uint64_t changes;            /* rises with each thing that neighbours should be told */
	uint64_t told;               /* the changes that all of them have been */

	struct replica *replica;  /* NULL unless its own source is one */
	uint64_t replica_changes; /* that it has acted on */
	struct neighbour *leader; /* that replica's, unless it leads itself */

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

/* A replica keeps its claim to itself, until it leads or has been given its leader's instead. */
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
