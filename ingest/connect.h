/* A command's first contact with a node. */
#pragma once

#include "client/nearcast.h"
#include "common/error.h"

typedef struct nearcast nearcast;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(nearcast, nearcast_free)

/* Returns a connected client. Unlike a node that is lost later, no node at all is an error. */
struct nearcast *connect_to_node(const struct nearcast_options *options, GError **error);
