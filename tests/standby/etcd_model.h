/* A model of etcd as one source sees it: leases, and transactions on two keys. */
#pragma once

#include "source/standby/etcd.h"

/* All zeros is an empty etcd. */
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

/* Empties the model, as when etcd is rebuilt. This also frees its memory. */
void etcd_model_forget(struct etcd_model *etcd);
