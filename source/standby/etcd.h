/* What an election asks of etcd. cluster/ asks a real one, and the tests a model. */
#pragma once

#include "source/standby/roster.h"

/* The shortest lease that etcd grants by default. */
#define ETCD_LEASE_TIME (2 * SECOND)

/*
 * A source has two keys. One holds its roster, and has no lease. The other is the leader's sign of
 * life, and ends with the leader's lease.
 */
enum etcd_verb {
	ETCD_RENEW, /* keeps the lease alive, or gets another if it has ended or is 0 */
	ETCD_READ,
	/* In one transaction: if the roster still has that revision, puts both keys. Then reads. */
	ETCD_WRITE,
};

struct etcd_request {
	enum etcd_verb verb;
	int64_t lease;
	int64_t revision; /* 0 if there is to be no roster yet */
	struct roster roster;
};

struct etcd_answer {
	int64_t lease; /* the only field that ETCD_RENEW sets */
	int64_t revision;
	struct roster roster;
	bool has_live_leader;
};
