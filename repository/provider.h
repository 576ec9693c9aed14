/* Another node that this one draws on or measures, and the link to it. */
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
	bool is_awaited; /* a copy has asked for a link during that pause */
	unsigned dials;  /* since its last heartbeat */

	nanos vouched_at;     /* all that it owed this node until then has arrived */
	nanos heartbeat_took; /* how long its latest heartbeat was on the way */
	nanos heartbeat_lag;
	nanos heartbeat_at; /* when that heartbeat arrived */
	bool is_doubted;    /* it is too far behind, or this node is cut off from the source */
	nanos doubted_since;
	bool is_catching_up; /* its link has been mended, and no heartbeat has come since */

	unsigned probe_pings; /* round trips still to time */
	nanos quickest_trip;
	nanos pinged_at;
	bool is_reported_lost;

	/* Its supplies learn of these when their copies are refreshed. */
	uint32_t changes;        /* rises when a doubt begins or ends */
	uint32_t all_doubted_in; /* the change after which it vouches for each supply anew */
	nanos all_doubted_since;
	uint64_t last_lost; /* a supply is lost if it began with this request or before */
	nanos lost_since;
	size_t lost_count;

	size_t supply_count; /* including the lost ones */
	bool has_fed;        /* a copy has relied on this link */
	GPtrArray *slots;    /* the supplies by their numbers on this link; NULL where free */
	GPtrArray *free_slots;
	size_t assigned_count; /* the copies that the layout has assigned to it */
	TAILQ_ENTRY(provider) entry;
};

/* Finds or makes the provider. The repository frees it once no copy refers to it. */
struct provider *provider_obtain(struct repository *repository, member_id id, struct span address,
                                 node_id node);
void provider_free(struct provider *provider);
/* Call when the provider may have fallen out of use. */
void provider_tidy_later(struct provider *provider);

/* Has providers_run_timers() called by then. */
void providers_wake_at(struct repository *repository, nanos time);

/* Opens a link and greets the provider on it. The provider keeps any link that it has. */
struct link *provider_dial(struct provider *provider);
/* Starts afresh with a link that provider_dial() gave. */
void provider_adopt_link(struct provider *provider, struct link *link);
/* Makes sure of a link. Returns false if the last one has just failed, or the node is cut off. */
bool provider_connect(struct provider *provider);
/*
 * Ends its link, and its supplies as of `since`, and waits a while before the next link. Returns
 * the doubt for refresh_start(), which must follow.
 */
nanos provider_disconnect(struct provider *provider, nanos since);

void provider_retry_after(struct provider *provider, nanos pause);
/* Retries after a short, random pause. */
void provider_retry_later(struct provider *provider);
/* Retries at once, unless the last link is so new that this could become a busy loop. */
void provider_retry_now(struct provider *provider);

/* Measures the delay to the provider, and then tells the source. */
void provider_probe(struct provider *provider);
void provider_ping(struct provider *provider);
void provider_take_pong(struct provider *provider, nanos clock);
/* Tells the source of the delay, which is NEVER if the provider is lost. */
void provider_report_delay(struct provider *provider, nanos delay);
