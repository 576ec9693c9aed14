/* What follower.c and follower_receive.c share. */
#pragma once

#include "source/standby/deference.h"
#include "source/standby/follower.h"
#include "source/standby/playback.h"

/*
 * After this long, an earlier process's lease has ended and a healthy standby has been listed. A
 * replica that is still waiting then says why.
 */
#define WARNING_DELAY (3 * ETCD_LEASE_TIME)

/* A segment that the standby has taken, and will confirm once its store has committed `batch`. */
struct unstored {
	uint64_t batch;
	uint64_t position;
	nanos clock; /* the leader's; 0 if the standby had yet to catch up on this link */
};

enum stage { STAGE_DIALLED, STAGE_ENLISTED, STAGE_COPYING, STAGE_CURRENT };

struct follower {
	struct replica_peer peer;
	struct replica *replica;
	struct playback *playback;

	uint64_t epoch;   /* of the leader that it last dialled */
	nanos dial_at;    /* NEVER while it has a link */
	bool may_succeed; /* that leader is out of reach, or has asked it to take over */
	bool is_known_cut_off;
	struct deference deference;
	/* Since when etcd has shown a live leader at this replica's own address; or NEVER. */
	nanos own_lease_seen_at;

	/* The fields in this group are about the present link. */
	struct link *link;
	enum stage stage;
	struct log_place inherited; /* how much of the last leader's log this leader has */
	GString *parts;             /* of a segment that is not whole yet */
	struct confirmation confirmation;
	bool owes_confirmation;
	bool is_listed;
	nanos load_reported_at;
	nanos listing_due_at; /* NEVER unless it has caught up, and waits to be listed */

	GString *topology;
	struct log_place place;
	uint64_t settled; /* as far as the other standbys have the log */
	uint64_t stored;  /* as far as its own store has the log */
	GArray *unstored;
	nanos vouched_at;

	uint64_t last_released;
	nanos flowed_at;    /* when output was last released, or none was held back */
	bool shows_nothing; /* no client has had a value since the items were doubted */
	nanos ran_at;
};

static inline nanos follower_now(const struct follower *follower)
{
	return follower->replica->node->now;
}

static inline const struct roster *follower_roster(const struct follower *follower)
{
	return &follower->replica->election.seen.roster;
}

/* Whether some of the node's output shows changes that may not be released yet. */
bool follower_holds_back_output(const struct follower *follower);
/* Discards that output, resets the connections that it was for, and doubts every item. */
void follower_give_up_output(struct follower *follower);
/* Closes the link to the leader, and dials again after the pause. */
void follower_hang_up(struct follower *follower, nanos pause);
