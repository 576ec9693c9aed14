/* Sources and their repositories, as child processes on free loopback ports. */
#pragma once

#include "common/process.h"

struct cluster {
	char *program;    /* the nearcast that each node runs */
	GPtrArray *nodes; /* of struct process, the first source first; removing one kills it */
};

/*
 * Starts the source, and waits until it is ready. Options are words for a node's command line,
 * which end with NULL.
 */
struct cluster *cluster_start(const char *program, const char *const *options, GError **error);

/* Kills every node. */
void cluster_free(struct cluster *cluster);

/* Starts a further source, and waits until it is ready. The options give it its name. */
bool cluster_add_source(struct cluster *cluster, const char *name, const char *const *options,
                        GError **error);

/* Starts a repository, and waits until it has joined. */
bool cluster_join(struct cluster *cluster, const char *name, const char *const *options,
                  GError **error);

/* Does what cluster_join() does in two steps, so that many repositories can join at once. */
bool cluster_begin_join(struct cluster *cluster, const char *name, const char *const *options,
                        GError **error);
bool cluster_await_joins(struct cluster *cluster, GError **error);

static inline struct process *cluster_node(const struct cluster *cluster, size_t number)
{
	return cluster->nodes->pdata[number];
}
