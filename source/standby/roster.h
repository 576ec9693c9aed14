/* What etcd keeps of one source: which replica leads, and which others are current. */
#pragma once

#include "base/address.h"
#include "common/error.h"
#include "core/protocol/limits.h"

/* One of the processes that make up a source. */
struct replica_name {
	uint64_t identity; /* its store's, so that it is known again after a restart */
	bool has_store;
	struct address_text address;
};

static inline bool replica_name_equals(const struct replica_name *a, const struct replica_name *b)
{
	return a->identity == b->identity && !strcmp(a->address.text, b->address.text);
}

/* Returns false if the address is too long, or is not one word. */
bool replica_name_set_address(struct replica_name *name, struct span address);

/* All zeros stands for no roster. */
struct roster {
	uint64_t lineage; /* tells this source from any other, whoever leads it */
	uint64_t epoch;   /* rises with each takeover */
	uint64_t run;     /* of the leader's process */
	uint64_t edition; /* rises with each change within the epoch */
	uint64_t secret;  /* shows that a standby may read etcd, and is not just any node */
	unsigned count;
	struct replica_name replicas[MAX_REPLICAS]; /* the leader is the first */
};

bool roster_has(const struct roster *roster, uint64_t identity);

/* Returns lines that an operator can read. The caller frees them. */
char *roster_format(const struct roster *roster);
bool roster_parse(struct roster *roster, const char *text, GError **error);
