/* The names of new items, in order, kept for the readers that have yet to see them. */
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
/* Frees the names that no other reader has yet to see. */
void arrivals_close(struct arrivals *arrivals, struct arrival_reader *reader);

/* Returns the reader's next name, or an empty span if it has seen them all. */
struct span arrivals_peek(struct arrivals *arrivals, struct arrival_reader *reader);

/* Moves the reader past the name that arrivals_peek() returned. */
static inline void arrivals_pass(struct arrival_reader *reader, struct span name)
{
	reader->offset += name.length + 1;
}
