/*
 * The items that patterns can match, and the searches of clients and repositories. A search goes
 * through the items with its prefix a slice at a time, and then hears of each new one at once.
 */
#pragma once

#include "query/catalog.h"
#include "source/state.h"

struct directory;
struct search;

/*
 * Returns false if the owner cannot take the match now, which is then offered again a little later.
 * An item that appears while the search is under way may be offered twice.
 */
typedef bool search_taker(void *owner, struct source_item *match);
/* Called once the search has offered every item that was there when it started. */
typedef void search_listener(void *owner);

struct directory *directory_new(struct node *node);
/* Every search must have ended. */
void directory_free(struct directory *directory);

const struct catalog *directory_catalog(const struct directory *directory);

void directory_add(struct directory *directory, struct source_item *item);
/* Call this as the item is freed. Until then, searches pass over an item that has been deleted. */
void directory_remove(struct directory *directory, const struct source_item *item);

/* Returns NULL unless `channel` is PATTERN@TOLERANCE. `scanned` may be NULL. */
struct search *search_start(struct directory *directory, struct span channel, search_taker *take,
                            search_listener *scanned, void *owner);
void search_end(struct search *search);
/* Whether the search is still finding the items that were there when it started. */
bool search_is_scanning(const struct search *search);

nanos directory_deadline(const struct directory *directory);
void directory_retry_searches(struct directory *directory);
