/* Brings a dependent up to date after a break of its link, by sending only what it has missed. */
#pragma once

#include "core/forwarding/feed.h"

/*
 * Call before the link may send again. News of the `lost_slots` never arrived. All that was owed
 * until `vouched_at`, by the dependent's clock, did. Returns true if the dependent must be told,
 * before anything else, that all its feeds are doubted.
 */
bool dependent_catch_up(struct dependent *dependent, const GArray *lost_slots, nanos vouched_at);
