/* A repository's copy of an item: where it comes from, and how it moves between providers. */
#pragma once

#include "repository/supply.h"

struct copy {
	struct item item;

	/* Demand, as repository/need.h keeps it. UNBOUNDED stands for none. */
	fixed tightest_absolute; /* of its clients' radii */
	fixed tightest_percent;
	fixed own_need;  /* for its clients */
	fixed need;      /* for its dependents too */
	bool is_in_use;  /* a client as strict as any has come since it was last tidied */
	bool has_reader; /* a client, rather than only parts of expressions */
	bool is_unreported;
	TAILQ_ENTRY(copy) unreported_entry;
	uint64_t floor;   /* a dependent waits for a sequence this new */
	uint64_t matched; /* its sequence when the source last said that a pattern matches it */

	struct provider *assigned; /* by the layout; or NULL */
	uint64_t assignment;
	struct terms terms;
	bool owes_settled;
	bool owes_kept; /* a new leader has yet to be told of its assignment */
	uint32_t era;   /* the repository's, when it was last refreshed */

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

/* Catches up with what has befallen all copies (repository/refresh.h). Returns whether it had to.
 */
bool copy_refresh(struct copy *copy);

/* Call before any other use of a copy. */
static inline void copy_keep_fresh(struct copy *copy)
{
	if (G_UNLIKELY(repository_of(copy->item.membership)->refresh.is_walking))
		copy_refresh(copy);
}

/* Whether it has yet to ask its assigned provider. */
static inline bool copy_lacks_supply(const struct copy *copy)
{
	const struct supply *latest = copy->next ? copy->next : copy->current;

	return copy->assigned && copy->need != UNBOUNDED &&
	       !(latest && latest->provider == copy->assigned);
}

void copy_forget_early(struct copy *copy);

/* Brings the supplies into line with the need and the assignment. */
void copy_arrange_supply(struct copy *copy);

/* Takes a MESSAGE_UPDATE or a MESSAGE_VOUCH. */
void copy_receive(struct supply *supply, const struct message *message);
/* As trunk_receive_steady(). */
size_t copies_receive_steady(const struct provider *provider, const struct message *news,
                             size_t count, const bool *is_throttled);

/* Takes a MESSAGE_ERROR_SAMPLE. */
void copy_take_error_sample(const struct supply *supply, const struct error_sample *sample);
