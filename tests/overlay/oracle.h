/*
 * What the fed items ought to be, worked out from the rules in docs/publishing.md alone. It writes
 * each item and their total into the overlay's histories, against which every client is checked.
 */
#pragma once

#include "tests/overlay/overlay.h"

enum { FED_ITEMS = 4, FORGETTABLE = FED_ITEMS - 1, NOT_A_NUMBER = -1 };

#define STALE_AFTER (2 * SECOND)
#define FORGET_AFTER (1500 * MILLISECOND)
#define TOTAL "=sum(\"t?\")"

extern const char *const fed_names[FED_ITEMS];

/* One connection of a publisher. */
struct tenure {
	bool holds_all;
	bool is_released;
	nanos first_at[FED_ITEMS]; /* or 0 */
	nanos lapses_at;           /* NEVER while it is known to live */
};

struct fed_item {
	bool exists;
	int value;
	struct tenure *publisher; /* the latest, or NULL */
	bool is_streamed;
	nanos changed_at; /* by a publish or a deletion, since the source started; or 0 */
	nanos own_time;
	nanos nan_since;
	nanos absent_since;
	unsigned deletions;
	int samples; /* numbers published since the source started */
};

struct oracle {
	struct overlay *overlay;
	struct fed_item items[FED_ITEMS];
	GString *totals; /* since they were last checked, with spaces between */
	char total[16];
	uint64_t lapses;
	uint64_t forgotten;
};

/* A source has started, and knows nothing. */
void oracle_start(struct oracle *oracle);

/* These change an item as of `time`. oracle_end_instant() must follow. */
void oracle_set(struct oracle *oracle, int index, int value, struct tenure *publisher, nanos time);
void oracle_delete(struct oracle *oracle, int index, nanos time);
void oracle_end_instant(struct oracle *oracle);

/* Lets everything happen that time alone brings about by `end`. */
void oracle_advance(struct oracle *oracle, nanos end);
/* When that is next needed, or NEVER. */
nanos oracle_deadline(const struct oracle *oracle);

void oracle_parse(struct value *value, int number);
