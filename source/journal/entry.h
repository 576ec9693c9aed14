/* What the journal keeps in each item. */
#pragma once

#include "base/nanos.h"

#include <sys/queue.h>

/* What the store has of an item, once the batches so far are on disk. */
enum stored {
	STORED_NOTHING,
	STORED_NAME,   /* and no value, so the item may change freely */
	STORED_VALUE,  /* the present one */
	STORED_ERASED, /* ahead of a deletion that waits for it */
};

struct journal_entry {
	TAILQ_ENTRY(source_item) among_queued;
	int64_t id;
	uint64_t batch; /* the number of the batch that a change must wait for */
	nanos changed_at;
	nanos check_at; /* 0 unless it is queued for a check */
	enum stored stored;
	bool is_checked_later;  /* it is in the journal's `later` queue */
	bool may_change_freely; /* by its present publisher, without asking the journal */
	bool is_redated;   /* its record is dated for a new publisher, whose write is waiting */
	bool has_own_time; /* in its record */
};
