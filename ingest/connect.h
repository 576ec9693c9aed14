/* A command's first contact with a node. */
#pragma once

#include "client/nearcast.h"
#include "common/error.h"

typedef struct nearcast nearcast;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nearcast, nearcast_free)

/* Returns a connected client. Fails if no node answers now; one that is lost later is retried. */
struct nearcast *connect_to_node(const struct nearcast_options *options, GError **error);
/* The same, for an address that another node has named, so that --server is not to blame. */
struct nearcast *connect_to_learned_node(const struct nearcast_options *options, GError **error);
