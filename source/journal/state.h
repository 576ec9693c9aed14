/* What the files of source/journal/ share. */
#pragma once

#include "source/journal/journal.h"
#include "source/state.h"

/* Items in the order of their checks. */
TAILQ_HEAD(check_queue, source_item);

struct journal {
	struct source *source;
	bool is_started;
	uint64_t identity;
	uint64_t lineage; /* 0 unless the source has been a replica */
	int64_t last_id;
	struct check_queue sooner, later; /* see journal_enqueue() */

	/* Batches are numbered from 1. */
	struct batch *open;
	struct batch *out; /* being written, or NULL */
	uint64_t open_number;
	uint64_t committed_number;
	uint64_t urgent_number; /* of the latest batch without which a crash could undo a change */
	uint64_t outcomes;
	guint checked_records; /* the records in the open batch that nobody waits for */

	char *failure;  /* NULL while the store can be written */
	nanos retry_at; /* 0 unless a failed batch waits for its next try */
};

static inline struct journal *journal_of(const struct source_item *item)
{
	return item->source->journal;
}

static inline bool journal_is_on_disk(const struct source_item *item)
{
	return item->entry.batch <= journal_of(item)->committed_number;
}

/* A held item's value is good only while its publisher lives, which the store cannot know. */
static inline bool journal_keeps_value(const struct source_item *item)
{
	return !item->is_held && !item->has_lapsed;
}

/* Adds the item's record to the open batch. The pointer is good until the next is added. */
struct record *journal_store(struct source_item *item, enum stored stored);

/* Has the item checked from time to time, until it is quiet and journal_finalize() stores it. */
void journal_enqueue(struct source_item *item);

/* Returns the item whose check is due first, or NULL. */
struct source_item *journal_first_queued(const struct journal *journal);
