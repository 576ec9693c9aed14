/*
 * Keeps a node within --max-memory. It refuses new work well short of the limit, which leaves room
 * for what it has already taken on, and then for its buffers.
 */
#pragma once

#include "core/state/node_state.h"

/* The domain of every refusal for want of memory. The same request may succeed later. */
#define MEMORY_ERROR g_quark_from_static_string("nearcast-memory")

enum memory_purpose {
	MEMORY_FOR_NEW_WORK, /* an item, a subscription or an expression that a client asks for */
	MEMORY_FOR_OLD_WORK, /* a window's samples, a pattern's next match, a repository's demand */
	MEMORY_FOR_CONNECTIONS, /* and their buffers */
};

/* Whether `size` more bytes can be spared. 0 asks about anything small. */
bool memory_has_room(struct node *node, enum memory_purpose purpose, size_t size, GError **error);
/* The same for a small amount of old work, in a form that can be a callback. */
bool memory_can_grow(void *node, GError **error);
/* Fails at a repository whose source has said that it is short of memory. */
bool memory_source_has_room(const struct membership *membership, GError **error);

/* Rewords a MEMORY_ERROR, if there is one, for a client that may not see the node's status. */
void memory_hide_figures(GError **error);
