/* Another node that this one draws on or measures, and the health of the link to it. */
#pragma once

#include "repository/state.h"

struct provider {
	struct repository *repository;
	member_id id;
	char *address;
	node_id node;      /* 0 if it is not known */
	struct link *link; /* or NULL */
	nanos linked_at;
	nanos retry_at;  /* after a failure, there is no new link until then */
	bool is_awaited; /* a copy has been refused a link meanwhile */
	unsigned dials;  /* since it was last heard from */

	/* Everything that it owed this node until then has arrived. */
	nanos vouched_at;
	nanos heartbeat_took; /* how long the latest was on its way */
	nanos heartbeat_lag;
	nanos heartbeat_at; /* when the latest arrived */
	bool is_doubted;    /* it is too far behind, or this node is cut off from the source */
	nanos doubted_since;
	bool is_catching_up; /* its link has been mended, and no heartbeat has come since */

	unsigned probe_pings; /* round trips still to time */
	nanos quickest_trip;
	nanos pinged_at;
	bool is_reported_lost;

	/* Its supplies learn of these when their copies are refreshed. */
	uint32_t changes;        /* of whether it is doubted */
	uint32_t all_doubted_in; /* the change after which it vouches for each supply anew */
	nanos all_doubted_since;
	uint64_t last_lost; /* supplies that began with this request or before have lost their link
	                     */
	nanos lost_since;
	size_t lost_count;

	size_t supply_count; /* with those that are lost */
	bool has_fed;        /* a copy has relied on this link */
	GPtrArray
		*slots; /* the supplies by their numbers on this link, with NULL in the free ones */
	GPtrArray *free_slots;
	size_t assigned_count;
	TAILQ_ENTRY(provider) entry;
};

/* One that nothing refers to is tidied away later. */
struct provider *provider_obtain(struct repository *repository, member_id id, struct span address,
                                 node_id node);
void provider_free(struct provider *provider);
void provider_tidy_later(struct provider *provider);

/* Makes sure of a link, unless the last one has only just failed or the node is cut off. */
bool provider_connect(struct provider *provider);

/* Starts afresh, with a link that has just been dialled. */
void provider_adopt_link(struct provider *provider, struct link *link);

/* When its values were last known to be good: now, unless it lags, is doubted or is overdue. */
nanos provider_last_known_good(const struct provider *provider);

void provider_retry_after(struct provider *provider, nanos pause);
void provider_retry_later(struct provider *provider);
/* Retries at once, unless the last link is so new that this could become a busy loop. */
void provider_retry_now(struct provider *provider);

/*
 * Ends its link, and its supplies as of `since`, and waits a while before the next link. Returns
 * the doubt for refresh_start(), which must follow.
 */
nanos provider_disconnect(struct provider *provider, nanos since);
/* The link has failed: also tells the source, so that the layout finds another way. */
void provider_lose(struct provider *provider, const char *cause);

/* Measures the delay to it, and tells the source. */
void provider_probe(struct provider *provider);

void provider_take_pong(struct provider *provider, nanos clock);
void provider_take_heartbeat(struct provider *provider, const struct heartbeat *heartbeat);

/* Doubts what comes from those that have not vouched for too long; from all, while cut off. */
void providers_check_lag(struct repository *repository);
/* The provider, which is doubted as a whole, will vouch for each of its supplies anew. */
void provider_doubt_each_supply(struct provider *provider);
/* Tries lost ones again, and closes links that have no more use. */
void providers_run_timers(struct repository *repository);
