/* A leader's record of its standbys: what it has sent to each, and what each has confirmed. */
#pragma once

#include "source/standby/leader.h"
#include "source/standby/transfer.h"

struct standby {
	struct replica_peer peer;
	struct leader *leader;
	struct replica_name name;
	struct link *link;         /* NULL once it is lost */
	struct transfer *transfer; /* NULL once all of it has been sent */
	struct job copying;
	uint64_t sent;        /* bytes, on this link */
	uint64_t copied_upto; /* `sent` when the transfer's window was last filled */
	nanos sent_at;
	uint64_t told_settled;
	uint64_t told_topology;    /* the digest of the last one sent */
	nanos topology_checked_at; /* when that digest was last compared */
	nanos topology_due_at;
	nanos vouched_at;                 /* by the standby's clock */
	struct confirmation confirmation; /* the latest on this link */
	struct load load;

	/*
	 * A standby is awaited before it is proposed for the roster, and until its removal has been
	 * recorded. So it has all that was released, whenever a write takes effect.
	 */
	bool is_awaited;
	bool is_in_step;     /* it has caught up on this link */
	uint64_t must_reach; /* the position that it must confirm before it is proposed */
	bool is_proposed;
	uint64_t edition; /* of the roster that last added or removed it; or 0 */
	uint64_t confirmed;
	nanos confirmed_at; /* when the log that it has confirmed was sent */
	bool is_announced;  /* its listing has been logged, and it has been told */
};

struct leader {
	struct replica *replica;
	struct log_place inherited;
	struct log log;
	uint64_t position; /* of the last segment that was sent */
	GPtrArray *standbys;
	nanos woke_at;
	bool is_suspended;
	bool is_handing_over;
	nanos drains_until;
	const struct standby *successor; /* asked to take over, and still connected; or NULL */
	bool has_asked_successor;
};

static inline nanos leader_now(const struct leader *leader)
{
	return leader->replica->node->now;
}

static inline struct standby *standby_at(const struct leader *leader, guint index)
{
	return leader->standbys->pdata[index];
}

/* Returns NULL if the leader has no standby with that identity. */
struct standby *leader_find_standby(const struct leader *leader, uint64_t identity);

/* How far every standby that could take over has the log. `except` may be NULL. */
uint64_t leader_settled_position(const struct leader *leader, const struct standby *except);
/* The latest time at which this replica is known to have been the leader. */
nanos leader_confirmed_at(const struct leader *leader);
/* Whether every standby that could take over is connected, and has confirmed the log lately. */
bool leader_is_confirmed(const struct leader *leader);

/* Sends the changes so far to every connected standby, as one segment. */
void leader_flush_log(struct leader *leader);

/* Whether etcd has recorded a roster that has the standby on it. */
bool standby_is_listed(const struct standby *standby);
void standby_send(struct standby *standby, struct span segment, enum log_cue cue);
/* Goes on with the standby's transfer, if it has taken enough of what was sent. */
void standby_copy_more(struct standby *standby);

void standby_disconnect(struct standby *standby);
/* Disconnects the standby, and starts to take it off the roster. */
void standby_give_up(struct standby *standby, const char *cause);
