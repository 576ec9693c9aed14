/*
 * A replica that has started again has only its store, and must not lead while another still has
 * everything in memory, even one that cannot use etcd. Such a standby keeps dialling its leader's
 * address, so a leader that comes back hears of it.
 */
#pragma once

#include "core/protocol/message.h"
#include "source/standby/roster.h"

struct deference {
	nanos until;
	uint64_t cold[MAX_REPLICAS]; /* the identities of the replicas that have restarted too */
};

/* Call this when the replica first reads the roster of an epoch. */
void deference_start(struct deference *deference, nanos now);
/* Another replica has dialled this one as its leader, and has said whether it is warm. */
void deference_hear(struct deference *deference, const struct roster *roster,
                    const struct enlist *enlist, nanos now);
/* Whether all other replicas on the roster have said that they are cold. */
bool deference_is_needless(const struct deference *deference, const struct roster *roster,
                           uint64_t own_identity);
