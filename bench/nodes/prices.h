/* The values that a load publishes: a trace, over and over, or seeded random walks. */
#pragma once

#include "lab/recording.h"

struct prices;

/* `trace` may be NULL. If not, it has that many items. */
struct prices *prices_new(size_t items, const struct recording *trace);
void prices_free(struct prices *prices);

/* Values last until the next call. */
struct span prices_first(struct prices *prices, size_t item);
struct span prices_next(struct prices *prices, size_t *item);
