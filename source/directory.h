/*
 * The items that patterns can match, in the order that they appeared. A search goes through them a
 * slice at a time, so that no pattern holds the node up, and then hears of each new one at once.
 */
#pragma once

#include "source/state.h"

struct directory;
struct search;

/* Returns false if it cannot take the match now. It is offered again a little later. */
typedef bool search_taker(void *owner, struct source_item *match);

struct directory *directory_new(const struct node *node);
/* Every search must have ended. */
void directory_free(struct directory *directory);

void directory_add(struct directory *directory, struct source_item *item);
void directory_remove(struct directory *directory, const struct source_item *item);

/* `channel` is PATTERN@TOLERANCE. Returns NULL if it is not. */
struct search *search_start(struct directory *directory, struct span channel, search_taker *take,
                            void *owner);
void search_end(struct search *search);

nanos directory_deadline(const struct directory *directory);
void directory_run_searches(struct directory *directory);
