/* One repository, as the source knows it, and the demand that it reports. */
#pragma once

#include "source/state.h"

struct member {
	member_id id;
	struct source *source;
	struct link *link; /* NULL for the source itself, and for a member that it still expects */
	node_id node;
	char *name;
	char *address;
	struct member_settings settings;
	struct load load;
	nanos load_at; /* when it reported `load` */
	struct load_snapshots snapshots;

	struct layout_member *planned; /* NULL once it is leaving */
	unsigned probes_due; /* unanswered first probes; it is placed when none are left */
	bool is_admitted;
	bool knows_of_shortage;
	nanos probed_at;    /* when it last measured another, or was measured */
	nanos cut_off_at;   /* when it last could not reach another, or be reached */
	bool was_reached;   /* some other member has dialled it, and got through */
	bool was_missed;    /* some other member has failed to */
	nanos placeable_at; /* when it was last seen not to be shut out of the layout */

	/* source/absence.h keeps these. */
	bool is_absent;
	nanos awaited_until; /* its dependents wait for it until then */
	nanos returned_at;
	uint64_t latest_attempt;

	bool is_awaited; /* a new leader awaits it: see source/succession.h */

	GHashTable *watches;           /* by the channel's text */
	GHashTable *delegated;         /* the names that source/delegates.h has assigned; or NULL */
	struct plan_asker *plan_asker; /* source/planning.h keeps it; or NULL */
};

struct member *member_create(struct source *source, member_id id, struct span name,
                             struct span address);
void member_destroy(struct member *member);

/* NULL if there is none. */
static inline struct member *member_find(const struct source *source, member_id id)
{
	return g_hash_table_lookup(source->members_by_id, &id);
}

/* Whether the member has been given a place in the layout, and is not leaving. */
static inline bool member_is_active(const struct member *member)
{
	return member->is_admitted && member->planned;
}

static inline bool member_is_present(const struct member *member)
{
	return member_is_active(member) && !member->is_absent;
}

/* Tells the member where to get an item. A NULL `provider` takes it away. */
void member_assign(const struct member *member, struct span item, const struct member *provider,
                   uint64_t number, const struct terms *terms);

void member_take_load(struct member *member, const struct load *load);
void member_take_overload(const struct member *member, nanos lag);
/* Returns false if the message is not about items or patterns. */
bool member_take_demand(struct member *member, const struct message *message);
