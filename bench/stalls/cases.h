/* The commands and faults that could stall a node, each at the size that the limits allow. */
#pragma once

#include "bench/stalls/stage.h"

struct stall_case {
	const char *name;
	void (*run)(struct stage *stage);
	const char *source_options;
};

/* Each ends with a case that has no name. */
extern const struct stall_case client_cases[], publisher_cases[], query_cases[], overlay_cases[];

enum { MILLION = 1000000 };

/* What the bystanders take of each limit, and more. */
enum { SPARE = 10 };

/* Items are named site/S/N, with a thousand sites. */
#define ITEM_FORMAT "site/%zu/%zu"
#define ITEM_PARTS(number) (number) % 1000, (number) / 1000

/* Gives the value to so many items, on a connection that holds nothing. */
void publish_items(struct stage *stage, size_t count, int value);
/* The same on a connection of the caller's. */
void publish_items_on(struct stage *stage, struct caller *publisher, size_t count, int value);
/* Returns a client that follows all items, and has had the first value of so many. */
struct caller *follow_items(struct stage *stage, const struct process *node, size_t count);
