/*
 * Decides which replica of a source leads. It does no I/O: whoever drives it takes a request, puts
 * it to etcd, and says how that went.
 *
 * Agreement is etcd's job. Every change to the roster is a transaction on the revision that was
 * last read, and only a replica on the roster may take over. The leader acknowledges nothing until
 * all on the roster have it, so whoever takes over has it too, and from then on confirms nothing to
 * the old leader. No clock is trusted for any of that. The lease only keeps a replica that knows
 * less from taking the place of one that is alive.
 */
#pragma once

#include "source/standby/etcd.h"

enum candidacy {
	CANDIDACY_NONE, /* it may yet reach the leader, or it is stopping */
	CANDIDACY_COLD, /* it has only what its store kept */
	CANDIDACY_WARM, /* it has all that was acknowledged in `warm_epoch` */
};

struct election {
	/* The replica sets these before the first request. */
	struct replica_name self;
	uint64_t run; /* differs each time that the process starts */
	uint64_t secret;
	uint64_t lineage; /* of the items that it has */
	bool is_new;      /* it has never been a replica, so it may found the roster */
	bool is_forced;   /* it may lead without being on the roster, if no leader is alive */

	/* The replica keeps these up to date. */
	enum candidacy candidacy;
	uint64_t warm_epoch;
	bool are_others_cold; /* every other replica on the roster has said that it is cold */
	bool is_confirmed;    /* it leads, and every listed standby has confirmed lately */

	/* The replica reads these. */
	bool is_leader;
	bool is_in_touch;        /* etcd answered the latest request */
	struct etcd_answer seen; /* the latest that it has read; all zeros before the first */
	bool has_read;
	nanos read_at;
	uint64_t epoch; /* the highest that it has seen */

	/* Private. */
	struct roster wanted; /* while it leads */
	struct etcd_request request;
	bool is_asking;
	int64_t lease;
	nanos renew_at;
	nanos resume_at;
	bool must_read;
};

/* When election_next_request() will next have a request, unless something changes first. */
nanos election_deadline(const struct election *election);

/* Lends the next request, or returns NULL. One of the next two functions must follow. */
const struct etcd_request *election_next_request(struct election *election, nanos now,
                                                 nanos since_1970);
void election_take_answer(struct election *election, const struct etcd_answer *answer, nanos now);
/* A write that has failed may still take effect, at any later time. */
void election_take_failure(struct election *election, nanos now);

/* Call this on learning that the roster has changed. */
void election_read_soon(struct election *election);

/* The leader changes the roster with these. Each returns the edition that will show it. */
uint64_t election_add(struct election *election, const struct replica_name *standby);
uint64_t election_remove(struct election *election, uint64_t identity);

/* Whether etcd has recorded that edition of this leader's roster. No earlier one can follow it. */
bool election_has_recorded(const struct election *election, uint64_t edition);

/* Whether no leader is alive, and only other replicas may take over. */
bool election_is_barred(const struct election *election);
