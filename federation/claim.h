/* A source's claim to some of the names, as nodes tell each other of it and stores keep it. */
#pragma once

#include "core/protocol/message.h"

struct claim {
	char *name;
	/* The empty prefix takes every name that no other does. A retired claim has none. */
	GStrv prefixes;
	char *address;
	node_id node;
	GStrv standbys; /* their addresses */
	/* A source shares this with its successors. Within a lineage, the latest claim stands. */
	uint64_t lineage;
	uint64_t epoch; /* of the leader that made it; 0 if the source has no replicas */
	uint64_t version;
	nanos stale_after;
	uint64_t distance; /* of the node that told of it: see enum distance */
};

/* How well a node is in touch with a source, best first. DISTANCE_NONE is the source's own. */
enum distance { DISTANCE_NONE, DISTANCE_DIRECT, DISTANCE_TUNNEL, DISTANCE_AWAY };

/* Takes over both lists. */
struct claim *claim_new(const struct claim_message *message, GStrv prefixes, GStrv standbys);
struct claim *claim_copy(const struct claim *claim);
void claim_free(struct claim *claim);

/* The message borrows the claim's texts. */
struct claim_message claim_as_message(const struct claim *claim);

static inline bool claim_is_retired(const struct claim *claim)
{
	return !claim->prefixes[0];
}

/* A leader that has been replaced may not know it yet, and go on raising its version. */
static inline bool claim_is_later(const struct claim *claim, const struct claim *other)
{
	if (claim->epoch && other->epoch && claim->epoch != other->epoch)
		return claim->epoch > other->epoch;
	return claim->version > other->version;
}

/* These return false, with the error, for what a node must not take into a claim. */
bool claim_check_name(struct span name, GError **error);
bool claim_check_prefix(struct span prefix, GError **error);
bool claim_check(const struct claim *claim, GError **error);

/* Appends one line. */
void claim_format(const struct claim *claim, GString *line);
/* Reads one or more such lines, as an array of struct claim that the caller unrefs. */
GPtrArray *claims_parse(const char *text, GError **error);
