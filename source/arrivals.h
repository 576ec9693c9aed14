/* The names of new items, in the order that they came, for the readers that have yet to see them.
 */
#pragma once

#include "base/span.h"

#include <sys/queue.h>

TAILQ_HEAD(arrivals, arrival_page);

struct arrival_reader {
	struct arrival_page *page;
	size_t offset;
};

/* Does nothing while there is no reader. */
void arrivals_add(struct arrivals *arrivals, struct span name);

/* The reader will see the names that are added from now on. */
void arrivals_open(struct arrivals *arrivals, struct arrival_reader *reader);
void arrivals_close(struct arrivals *arrivals, struct arrival_reader *reader);

/* The reader's next name, which is empty if it has seen them all. */
struct span arrivals_peek(struct arrivals *arrivals, struct arrival_reader *reader);

static inline void arrivals_pass(struct arrival_reader *reader, struct span name)
{
	reader->offset += name.length + 1;
}
