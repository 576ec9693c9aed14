/* What the files of source/ share. */
#pragma once

#include "common/heap.h"
#include "core/link/link.h"
#include "source/item.h"
#include "source/source.h"

struct source {
	struct membership membership;
	struct node *node;
	char *name;
	uint64_t sequence;  /* the latest, of any item */
	struct table items; /* all of them; the membership has only those that are followed */
	GPtrArray *untidy;  /* or NULL */
	struct job tidying;
	struct layout *layout;
	struct directory *directory;
	struct queries *queries;
	GPtrArray *defined_names;
	GHashTable *definitions; /* the expression of each, by name */
	GString *settings;       /* the options that its replicas must share, one to a line */
	struct expiry *expiry;
	struct job expiring;
	struct holds *holds;
	struct creations *creations;
	struct deletions *deletions;
	nanos started_at;        /* since 1970 */
	uint64_t history;        /* see source_history() */
	struct journal *journal; /* NULL without a store */

	/* Kept by source/ownership.h. */
	bool may_have_lost_items;
	struct job dropping;
	struct table_walk drop_walk;
	size_t dropped;

	/* The fields in this group are all zeros unless the source is one of several replicas. */
	struct replica *replica;
	struct log *log;         /* while it leads, and has standbys */
	bool is_passive;         /* it changes items only as a leader's log says */
	uint64_t first_sequence; /* of its epoch */
	nanos leaders_time;      /* since 1970, as the log last gave it; 0 unless it follows one */
	GHashTable *withheld;    /* see derived_withhold() */
	bool is_doubted;         /* source/doubt.h keeps this and the next three */
	nanos doubted_since;
	struct job doubting;
	struct table_walk doubt_walk;

	GPtrArray *members; /* the source itself, and then the others as they joined */
	GHashTable *members_by_id;
	GPtrArray *absent; /* the members whose links are broken, in the order that they broke */
	struct planning *planning;
	member_id last_id;
	unsigned first_probes;
	GRand *random;

	/* Kept by source/succession.h. */
	uint64_t topology_epoch;
	unsigned awaited_members;
	nanos awaits_members_until;
};

static inline struct source *source_of(const struct membership *membership)
{
	return (struct source *)membership;
}
