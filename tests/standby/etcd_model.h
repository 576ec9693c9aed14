/* etcd as one source sees it: leases, and transactions on two keys. It is one sound machine. */
#pragma once

#include "source/standby/etcd.h"

/* All zeros is an empty one. */
struct etcd_model {
	struct roster roster;
	int64_t roster_revision;
	int64_t leaders_lease; /* or 0 */
	int64_t revision;
	GArray *lease_ends;     /* by the lease, from 1 */
	bool ignores_revisions; /* a fault, to show that the tests notice it */
};

/* Returns false if etcd would answer with an error. */
bool etcd_model_ask(struct etcd_model *etcd, const struct etcd_request *request,
                    struct etcd_answer *answer, nanos now);

/* As when it is rebuilt. It also frees all that it holds. */
void etcd_model_forget(struct etcd_model *etcd);
