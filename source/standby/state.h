/* What the files of source/standby/ share. */
#pragma once

#include "source/standby/election.h"
#include "source/standby/replica.h"
#include "source/state.h"

/*
 * These times do not scale with --stale-after, as they must be the same at every replica. A leader
 * stops vouching well before its standby would take over, and so gets the first chance at the
 * roster.
 */
#define CONFIRMATION_LIMIT (750 * MILLISECOND)
/* A standby is listed once it confirms a segment within this time, its store's commit included. */
#define LONGEST_ROUND_TRIP (CONFIRMATION_LIMIT / 2)
#define REPLICA_STALE_AFTER (2 * SECOND)
#define TAKEOVER_SILENCE silence_limit(REPLICA_STALE_AFTER)
/* A replica resets its connections after holding back output, or being frozen, this long. */
#define LONGEST_HOLD_BACK (1500 * MILLISECOND)

#define SHARED_ADDRESS "another replica has the address %s too; give each its own with --advertise"

enum { LOG_PART_SIZE = 1 << 16, MAX_SEGMENT_SIZE = 1 << 30 };

/* The peer of any link of a replica begins with this. */
struct replica_peer {
	void (*lost)(struct replica_peer *peer, const char *cause);
};

/* A replica is a membership only to have links and timers. It has no items of its own. */
struct replica {
	struct membership membership;
	struct node *node;
	struct source *source;
	struct replica_host host;
	struct election election;

	/* A replica has either a leader, or a follower and a write link. */
	struct leader *leader;
	struct follower *follower;
	struct write_link *write_link;

	uint64_t changes;     /* see replica_changes() */
	bool must_run_timers; /* at the end of the turn */
	bool is_stopping;
	bool has_been_ready;
	char *etcd_failure; /* as last logged, or NULL */
	bool is_known_barred;
	char *refusal;
};

/*
 * The first sequence and log position of an epoch, so that neither falls at a takeover. An epoch is
 * at least the time in seconds, and no source makes 2^28 changes in a second.
 */
static inline uint64_t epoch_start(uint64_t epoch)
{
	return epoch << 28;
}

/*
 * The lineage is also the source_history(), so publishers know the source whichever replica leads.
 */
void replica_set_lineage(struct replica *replica, uint64_t lineage);

/* Whether the roster names a leader, other than an earlier process at this address. */
bool replica_knows_other_leader(const struct replica *replica);
/*
 * Opens a link to that leader, and sends MESSAGE_ENLIST. With TRUNK_APART the link is for the log,
 * and otherwise for writes.
 */
struct link *replica_dial_leader(struct replica *replica, enum trunk_choice trunk,
                                 struct replica_peer *peer);
