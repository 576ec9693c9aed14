/* Finds the owner of a name: the source that has claimed the longest prefix of it. */
#pragma once

#include "federation/state.h"

/* Call when the prefixes of a claim have changed. */
void prefixes_rebuild(struct federation *federation);

/* NULL if no source owns the name. */
struct claimant *prefixes_owner(const struct federation *federation, struct span name);

/* Adds the membership of each source that may own a name with that start, once. */
void prefixes_owners_under(const struct federation *federation, struct span start,
                           GPtrArray *memberships);
