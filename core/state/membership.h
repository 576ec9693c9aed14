/* A node's part in one overlay. The overlay's source decides all of it. */
#pragma once

#include "core/state/options.h"
#include "core/state/policy.h"

struct membership {
	member_id identity; /* MEMBER_NONE until the source has welcomed the node */
	uint64_t epoch;     /* differs each time that the source starts */
	enum tagging tagging;
	nanos stale_after; /* the source's */
	bool is_ready;     /* the layout has placed the node */

	struct link *source; /* while a repository has an identity; else NULL */
	struct policy policy;
};
