/* The dependent's end of a feed: what it has asked of one provider, and what it has been told. */
#pragma once

#include "repository/provider.h"

struct supply {
	struct copy *copy;
	struct provider *provider;
	guint slot;
	uint32_t changes; /* its provider's count, when it was last refreshed */

	/* Requests are numbered, since an answer may be to one that has been replaced. */
	uint64_t first_request;
	uint64_t request;
	fixed asked;              /* the radius of the latest request */
	fixed loosest_unanswered; /* the widest radius that the provider may still be using; or 0 */
	uint64_t floor;           /* the oldest sequence that the latest request accepts */

	uint64_t sequence; /* of the reading that the provider counts on this node having */
	fixed bound;
	nanos unbounded_since;
	bool is_confirmed; /* the provider has met the latest request */
};

static inline bool supply_is_lost(const struct supply *supply)
{
	return supply->first_request <= supply->provider->last_lost;
}

/* The provider must have a link. supply_ask() must follow. */
struct supply *supply_new(struct copy *copy, struct provider *provider);
/* Tells the provider, unless the supply is lost. */
void supply_free(struct supply *supply);

/* Asks for the copy's present need, and for no value older than the copy has or must get. */
void supply_ask(struct supply *supply);

/* Applies any doubt of its provider that has begun or ended, and returns whether there was one. */
bool supply_refresh(struct supply *supply);

/* Records an update or a vouch. Returns false if it was meant for an earlier supply. */
bool supply_take(struct supply *supply, const struct message *message);
