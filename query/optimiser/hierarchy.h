/*
 * Nodes in clusters by delay, and those clusters in clusters, up to one at the top (Seshadri,
 * Kumar, Cooper, Liu and Schwan, "Optimizing Multiple Distributed Stream Queries Using Hierarchical
 * Network Partitions", IPDPS 2007). It grows as a B-tree does, so no change costs more than one
 * path.
 */
#pragma once

#include "core/protocol/message.h"

enum { SMALLEST_CLUSTER_LIMIT = 3, DEFAULT_CLUSTER_LIMIT = 32, LARGEST_CLUSTER_LIMIT = 64 };

struct delays {
	void *context;
	/* In seconds, one way, between two different nodes. It is finite, if only an estimate. */
	double (*between)(void *context, member_id a, member_id b);
};

/* A single node is a cluster with no children. */
struct cluster {
	member_id coordinator; /* a central node, which stands for the whole cluster */
	struct cluster *parent;
	GPtrArray *children; /* NULL for a single node */
};

struct hierarchy {
	struct delays delays;
	unsigned cluster_limit; /* the most children that a cluster has */
	struct cluster *top;
	GHashTable *nodes;
};

struct hierarchy *hierarchy_new(const struct delays *delays, unsigned cluster_limit);
void hierarchy_free(struct hierarchy *hierarchy);

typedef struct hierarchy hierarchy_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hierarchy_type, hierarchy_free)

/* A node that is in the hierarchy already moves to where its present delays put it. */
void hierarchy_add(struct hierarchy *hierarchy, member_id node);
/* Does nothing for an unknown node. It never asks for the delays of the node that it removes. */
void hierarchy_remove(struct hierarchy *hierarchy, member_id node);

/* The cluster that is this node alone, or NULL. */
const struct cluster *hierarchy_find(const struct hierarchy *hierarchy, member_id node);
/* Whether the node is anywhere within the cluster. */
bool hierarchy_has(const struct hierarchy *hierarchy, const struct cluster *cluster,
                   member_id node);

static inline double hierarchy_delay(const struct hierarchy *hierarchy, member_id a, member_id b)
{
	return a == b ? 0 : hierarchy->delays.between(hierarchy->delays.context, a, b);
}
