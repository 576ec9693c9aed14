/* A repository's copy of an item: where it comes from, and how it moves between providers. */
#pragma once

#include "repository/supply.h"

struct copy {
	struct item item;

	/* Demand, as repository/need.h keeps it. UNBOUNDED stands for none. */
	fixed tightest_absolute; /* of its clients' radii */
	fixed tightest_percent;
	fixed own_need; /* for its clients */
	fixed need;     /* for its dependents too */
	bool is_in_use; /* a client as strict as any has come since it was last tidied */
	bool is_unreported;
	TAILQ_ENTRY(copy) unreported_entry;
	uint64_t floor;   /* a dependent waits for a sequence this new */
	uint64_t matched; /* its sequence when the source last said that a pattern matches it */

	struct provider *assigned; /* by the layout; or NULL */
	uint64_t assignment;
	struct terms terms;
	bool owes_settled;
	TAILQ_ENTRY(copy) assigned_entry;

	/* A move is made before the old supply is dropped. Either may be NULL. */
	struct supply *current;
	struct supply *next;
	struct reading *early; /* the latest that `next` has sent before vouching; or NULL */
};

static inline struct copy *copy_find(const struct repository *repository, struct span name)
{
	return (struct copy *)item_find(&repository->membership, name);
}

/* A match comes straight from the source, and may overtake the deletion that came before it. */
static inline bool copy_is_deleted(const struct item *item)
{
	return item->reading.value.kind == VALUE_ABSENT &&
	       item->reading.sequence > ((const struct copy *)item)->matched;
}

/* `provider` is NULL to take the item away. */
void copy_assign(struct copy *copy, struct provider *provider, const struct assign *assignment);
/* Forgets the assignment, as the source that made it is lost. */
void copy_unassign(struct copy *copy);

/* Brings the supplies into line with the need and the assignment. */
void copy_arrange_supply(struct copy *copy);

/* Takes a MESSAGE_UPDATE or a MESSAGE_VOUCH. */
void copy_receive(struct supply *supply, const struct message *message);

/* Takes a MESSAGE_SAMPLE. */
void copy_take_sample(const struct supply *supply, const struct error_sample *sample);

/* Its provider has fallen behind, or has caught up. */
void copy_reassess_supply(struct supply *supply);

/* Frees a supply whose link has gone, and which was last known to be good at `since`. */
void copy_lose_supply(struct supply *supply, nanos since);
