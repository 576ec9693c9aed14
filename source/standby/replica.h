/*
 * Makes a source one of several replicas, of which one leads and the others stand by.
 *
 * The leader makes each change at once, and logs it for the standbys. What keeps that safe is that
 * the host holds back all that the node writes, to clients and to other nodes, until the standbys
 * have confirmed the log up to there. So nobody learns of a change that a takeover could undo, and
 * a leader that has been replaced can tell nobody anything.
 */
#pragma once

#include "source/source.h"
#include "source/standby/etcd.h"

struct replica;

/* These are called from within the node, and must not call back into the source or the replica. */
struct replica_host {
	void *context;
	/* One of replica_take_answer() and replica_take_failure() must follow, within seconds. */
	void (*ask_etcd)(void *context, const struct etcd_request *request);
	/*
	 * What is held back will never be released. Resets the connection of every client, and of
	 * every node but the other replicas, and discards their output. Their writes that have not
	 * been made are discarded too, even those of connections that are yet to be accepted.
	 */
	void (*interrupt)(void *context);
};

struct replica_options {
	const char *address; /* where others reach it */
	/*
	 * The replica's identity if it has no store. It must be the same for the same machine and
	 * address.
	 */
	uint64_t fallback_identity;
	uint64_t secret; /* that nobody can guess */
	bool is_forced;  /* it may lead without being current, if no leader is alive */
};

/*
 * Call this after the definitions, and after the store has been read. The node owns the replica,
 * and is ready while the replica leads or could take over.
 */
struct replica *replica_new(struct source *source, const struct replica_options *options,
                            const struct replica_host *host);

/* Whether a replica has used the source's store. */
bool replica_owns_store(const struct source *source);
/* Makes the store that of a lone source again. */
void replica_disown_store(struct source *source);

void replica_take_answer(struct replica *replica, const struct etcd_answer *answer);
void replica_take_failure(struct replica *replica, const char *cause);

/*
 * The place in the log that the node's output now shows. The host may write that output once
 * replica_released() has reached the place, which it is to check after each turn. Links between
 * replicas are exempt.
 */
uint64_t replica_position(const struct replica *replica);
/* Returns 0 while nothing at all may be written. */
uint64_t replica_released(const struct replica *replica);

bool replica_is_leader(const struct replica *replica);
/* Why the replica cannot stand by for the leader, if waiting will not help; or NULL. */
const char *replica_refusal(const struct replica *replica);
/* The roster as it was last read from etcd. */
const struct roster *replica_roster(const struct replica *replica);

/* Whether etcd answered the latest request. */
bool replica_has_etcd(const struct replica *replica);
/* The load that the standby with that identity last reported; all zeros if it has not. */
struct load replica_standbys_load(const struct replica *replica, uint64_t identity);

/* NULL unless the roster names another replica as the leader. */
const char *replica_leaders_address(const struct replica *replica);
/* A count that rises when the roster changes, and when a suspended leader resumes. */
uint64_t replica_changes(const struct replica *replica);

/* The link on which a replica that does not lead passes writes on; or NULL. */
struct link *replica_link_to_leader(const struct replica *replica);
/* Whether `link` is the leader's end of such a link. */
bool replica_takes_writes_on(const struct replica *replica, const struct link *link);

/* A leader takes no more writes, and hands over to a standby if it has one. */
void replica_stop(struct replica *replica);
bool replica_is_handing_over(const struct replica *replica);
