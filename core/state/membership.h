/* A node's part in one overlay: as its source, or as one of its repositories. */
#pragma once

#include "common/table.h"
#include "core/state/membership_kind.h"
#include "core/state/options.h"
#include "core/state/policy.h"
#include "core/state/work.h"

#include <sys/queue.h>

struct membership {
	const struct membership_kind *kind;
	struct node *node;
	const char *name; /* of the overlay, by which other nodes open links in it; or NULL */
	TAILQ_ENTRY(membership) entry;

	/* The overlay's source decides these. */
	member_id identity; /* MEMBER_NONE until the source has welcomed the node */
	uint64_t epoch;     /* differs each time that the source starts */
	enum tagging tagging;
	bool is_ready;        /* the layout has placed the node */
	bool is_source_short; /* of memory, and would refuse a new item */

	bool is_retired;        /* the source has given up all its names */
	bool has_stray_matches; /* patterns have matched items of it that were routed elsewhere */

	struct link *source; /* while a repository has an identity; else NULL */
	unsigned dependents; /* that count toward the degree */
	struct policy policy;
	nanos overload_reported_at;
	bool has_untold_doubt; /* see heartbeats_set_untold_doubt() */
	nanos untold_since;

	/* Each overlay has its own items, so that values of two sources can never meet in one. */
	struct table items;
	TAILQ_HEAD(, item) to_tidy;
	struct job tidying;
};

/* Whether an item stays for a while after its last use, so that even one read takes memory. */
static inline bool membership_lets_items_linger(const struct membership *membership)
{
	return membership->kind->linger > 0;
}

/* A membership that is private to its node has no name, or one that no source could have. */
static inline bool membership_is_overlay(const struct membership *membership)
{
	return membership->name && membership->name[0] != '=';
}
