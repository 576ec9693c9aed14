/* A repository's copy of an item: where it comes from, and how it moves between providers. */
#pragma once

#include "repository/supply.h"

struct copy {
	struct item item;

	/* Demand, as repository/need.h keeps it. UNBOUNDED stands for none. */
	fixed tightest_absolute; /* among its clients' tolerances */
	fixed tightest_percent;
	fixed own_need;  /* what its clients need */
	fixed need;      /* what its clients and dependents need */
	bool is_in_use;  /* its strictest tolerance has been asked for since it was last tidied */
	bool has_reader; /* a client follows it, and not only a part of an expression */
	bool is_unreported;
	TAILQ_ENTRY(copy) unreported_entry;
	uint64_t floor;   /* a dependent waits for a sequence this new */
	uint64_t matched; /* its sequence when the source last said that a pattern matches it */

	struct provider *assigned; /* by the layout; or NULL */
	uint64_t assignment;
	struct terms terms;
	bool owes_settled; /* the source has yet to be told that a move has ended */
	bool owes_kept;    /* a new leader has yet to be told of its assignment */
	uint32_t era;      /* the repository's, when it was last refreshed */

	/* A move is made before the old supply is dropped. Either may be NULL. */
	struct supply *current;
	struct supply *next;
	struct reading *early; /* the latest value from `next` before it vouched; or NULL */
};

static inline struct copy *copy_find(const struct repository *repository, struct span name)
{
	return (struct copy *)item_find(&repository->membership, name);
}

/*
 * A match comes straight from the source, and values come through providers. So an absence that is
 * older than the latest match is no deletion: the item has been published again since.
 */
static inline bool copy_is_deleted(const struct item *item)
{
	return item->reading.value.kind == VALUE_ABSENT &&
	       item->reading.sequence > ((const struct copy *)item)->matched;
}

/* `provider` is NULL to take the item away. */
void copy_assign(struct copy *copy, struct provider *provider, const struct assign *assignment);

/* Applies the events of repository/refresh.h. Returns whether the copy had missed any. */
bool copy_refresh(struct copy *copy);

/* Call before any other use of a copy. */
static inline void copy_keep_fresh(struct copy *copy)
{
	if (G_UNLIKELY(repository_of(copy->item.membership)->refresh.is_walking))
		copy_refresh(copy);
}

/* Whether the copy has yet to ask its assigned provider. */
static inline bool copy_lacks_supply(const struct copy *copy)
{
	const struct supply *latest = copy->next ? copy->next : copy->current;

	return copy->assigned && copy->need != UNBOUNDED &&
	       !(latest && latest->provider == copy->assigned);
}

void copy_forget_early(struct copy *copy);

/* Brings the supplies into line with the need and the assignment. */
void copy_arrange_supply(struct copy *copy);

/* Makes the next supply the current one, once its provider has vouched for the item. */
void copy_complete_move(struct copy *copy);

/*
 * Adopts and spreads what the current supply says. `reading` is NULL if only the bound is news.
 * Returns whether the copy has a new value.
 */
bool copy_follow_supply(struct copy *copy, const struct reading *reading,
                        const struct update *news);
