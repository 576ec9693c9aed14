/* The order of waiting feeds, by what each send is worth. The lowest rank goes first. */
#pragma once

#include "core/forwarding/feed.h"

nanos worth_rank(const struct feed *feed);
nanos worth_top_up_rank(const struct feed *feed);
