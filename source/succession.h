/*
 * How an overlay outlives its leader. The leader gives its standbys the topology: the members,
 * their parents and their delays. The standby that takes over expects those members back, and each
 * tells it where it gets its items. The layout is paused until all have done so. It therefore ends
 * up as it was, and no repository has to move.
 */
#pragma once

#include "source/member.h"

/* A number that changes when the members or their parents do. */
uint64_t succession_topology_digest(const struct source *source);
/* The caller frees the bytes. */
GByteArray *succession_encode_topology(const struct source *source);

/*
 * Call this when the source has just come to lead, and has no members. If the topology is empty or
 * malformed, none are expected.
 */
void succession_begin(struct source *source, struct span topology);
/* The source leads no longer. Closes its links, and forgets its members without telling them. */
void succession_abdicate(struct source *source);

/* While this is true, only the members in the topology may join. */
static inline bool succession_is_under_way(const struct source *source)
{
	return source->awaited_members > 0;
}

/* Returns the member that sent the join, if it is expected back; or NULL. */
struct member *succession_find(const struct source *source, const struct join *join);
/* Gives up the members that have not come back in time. */
void succession_run_timers(struct source *source);
