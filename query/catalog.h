/*
 * The items that patterns can match, in order of name, so that those with one prefix lie together.
 * It holds a pointer to each, and no copy of its name.
 */
#pragma once

#include "common/sorted_list.h"
#include "core/state/work.h"
#include "core/value/pattern.h"

struct catalog {
	struct sorted_list items;
	struct span (*name_of)(const void *item);
	/* Whether a listed item has been deleted, and only awaits its removal. May be NULL. */
	bool (*is_gone)(const void *item);
};

void catalog_init(struct catalog *catalog, struct span (*name_of)(const void *item));
void catalog_clear(struct catalog *catalog);

void catalog_add(struct catalog *catalog, void *item);
void catalog_remove(struct catalog *catalog, const void *item);
void *catalog_find(const struct catalog *catalog, struct span name);

/* Appends the items whose names start with the prefix. */
void catalog_list(const struct catalog *catalog, struct span prefix, GPtrArray *items);

/* A search of the catalog for a pattern's matches. Items may come and go between its slices. */
struct scan {
	const struct pattern *pattern;
	bool is_done;
	size_t length;
	char next[NAME_MAX_LENGTH]; /* it has passed all names before this one */
};

/* Returns false to stop the scan before this match. It must not change the catalog. */
typedef bool scan_taker(void *context, void *match);

void scan_init(struct scan *scan, const struct pattern *pattern);
/* Offers matches while work remains. Returns false if one was refused. */
bool scan_run(struct scan *scan, const struct catalog *catalog, struct work *work, scan_taker *take,
              void *context);
/* Whether an item of this name would no longer be offered. */
bool scan_has_passed(const struct scan *scan, struct span name);
