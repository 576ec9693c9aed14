/*
 * Judges a source by what its publishers and readers saw, and knows nothing of who led when.
 *
 * Every write has a higher number than all before it, so a higher value is a later one.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { HISTORY_ITEMS = 8 };

/* What an item has in place of a number. */
enum { NO_NUMBER = 0 };

struct history {
	int64_t last_number;
	int64_t known[HISTORY_ITEMS]; /* the latest that anyone has been told of */
	/* Values up to this may be NaN, as the source has since started from a store. */
	int64_t may_be_lost;
	unsigned acknowledged;
	char *violation; /* the first, or NULL */
};

/* A write, and perhaps what every item had at the moment that it was made. */
struct exchange {
	unsigned item;
	int64_t number;
	bool has_read;
	int64_t known[HISTORY_ITEMS]; /* when it began */
	int64_t read[HISTORY_ITEMS];
};

struct exchange history_begin(struct history *history, unsigned item);
void history_acknowledge(struct history *history, const struct exchange *exchange);

/* `last` is the reader's own latest number for the item, and is brought up to date. */
void history_deliver(struct history *history, unsigned item, int64_t number, int64_t *last);

void history_violate(struct history *history, const char *format, ...) G_GNUC_PRINTF(2, 3);
