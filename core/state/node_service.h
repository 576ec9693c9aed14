/* The hooks by which a layer above the memberships uses their links, and the node's timers. */
#pragma once

#include "core/state/host.h"

struct link;

/* The service's own state begins with this. */
struct node_service {
	/* Returns false if the message has no business on that link. */
	bool (*receive)(struct node_service *service, struct link *link,
	                const struct message *message);
	/* A link has broken or is being closed. May be called more than once for one break. */
	void (*link_down)(struct node_service *service, struct link *link, bool is_closed);
	nanos (*deadline)(const struct node_service *service);
	void (*run_timers)(struct node_service *service);
	/* Called while the memberships and links are still there. */
	void (*free)(struct node_service *service);
};
