/*
 * How an overlay outlives its leader. The leader gives its standbys a topology of the members. The
 * one that takes over expects those members back, and each tells it where it gets its items. The
 * layout is paused until all have, so it ends up as it was, and no repository has to move.
 */
#pragma once

#include "source/member.h"

/* Changes when the members or their parents do. */
uint64_t succession_topology_digest(const struct source *source);
GByteArray *succession_encode_topology(const struct source *source);

/* The source has just come to lead, and has no members. An empty or unsound topology gives none. */
void succession_begin(struct source *source, struct span topology);
/* It leads no longer. Closes its links, and forgets its members without a word to them. */
void succession_abdicate(struct source *source);

/* While this holds, only the members on the topology may join. */
static inline bool succession_is_under_way(const struct source *source)
{
	return source->awaited_members > 0;
}

/* The member that this is, if it is expected back; or NULL. */
struct member *succession_find(const struct source *source, const struct join *join);
/* Gives up those that have not come back in time. */
void succession_run_timers(struct source *source);
