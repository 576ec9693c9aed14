/* What a source gives its store to write, and gets back when it starts again. */
#pragma once

#include "base/nanos.h"
#include "base/span.h"

#include <glib.h>

/* What the store keeps of one item. The times are since 1970. */
struct record {
	int64_t id;         /* positive. A record replaces any earlier one with its id. */
	struct span name;   /* empty to erase the earlier record */
	struct span value;  /* empty if the item is to come back as NaN */
	nanos time;         /* as readers get it; without a value, when it went NaN, or 0 */
	nanos published_at; /* repeats included */
	nanos own_time;     /* the latest that a publisher gave, or 0 */
};

struct deletion_record {
	struct span name;
	nanos time;
};

/* The store keeps only this many of the latest deletions. */
enum { STORED_DELETIONS = 10000 };

/* The changes of one commit, which are written together or not at all. A batch owns its texts. */
struct batch {
	GArray *records;   /* in order */
	GArray *deletions; /* to be added to the stored ones: see source/deletions.h */
	GStringChunk *texts;
	/*
	 * Unless NULL, this replaces all stored histories (see query/history.h). It maps each key
	 * to what was saved, or to NULL for one that is lost.
	 */
	GHashTable *histories;
	bool changes_lineage;
	uint64_t lineage;   /* of the source that it is now a replica of; or 0 */
	struct span claims; /* unless empty, this replaces the stored ones */
};

struct batch *batch_new(void);
void batch_free(struct batch *batch);

typedef struct batch batch_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_type, batch_free)

/* Adds a copy of the record, and returns that. The pointer is good until the next is added. */
struct record *batch_add_record(struct batch *batch, const struct record *record);
void batch_add_deletion(struct batch *batch, struct span name, nanos time);
void batch_set_claims(struct batch *batch, struct span claims);
/* Sorts the records by id. The records of one item stay in order. */
void batch_sort(struct batch *batch);
/* The batch must be sorted. */
bool batch_has_record(const struct batch *batch, int64_t id);
/* Copies all but the histories of a later batch. */
void batch_append(struct batch *batch, const struct batch *later);

static inline bool batch_is_empty(const struct batch *batch)
{
	return batch->records->len == 0 && batch->deletions->len == 0 && !batch->histories &&
	       !batch->changes_lineage && batch->claims.length == 0;
}

static inline struct record *batch_record(const struct batch *batch, guint index)
{
	return &g_array_index(batch->records, struct record, index);
}

static inline const struct deletion_record *batch_deletion(const struct batch *batch, guint index)
{
	return &g_array_index(batch->deletions, struct deletion_record, index);
}
