/* What publishers ask of the source. With a store, any change may fail with a JOURNAL_ERROR. */
#pragma once

#include "core/protocol/limits.h"
#include "source/holder.h"

struct source_item;

enum { MAX_BATCH_ITEMS = 10000 };

/* As source_publish(), on behalf of a connection. */
long holder_publish(struct holder *holder, struct span name, const struct value *value,
                    GError **error);
/* As holder_publish(), for a caller that needs no error. `item` is the name's item, or NULL. */
long holder_publish_found(struct holder *holder, struct span name, struct source_item *item,
                          const struct value *value);

enum write_kind { WRITE_PUBLISH, WRITE_IF_NEW, WRITE_DELETE };

struct write {
	enum write_kind kind;
	struct span name;
	struct value value;
	nanos own_time; /* since 1970, or 0 */
	/* Set by the write: a WRITE_PUBLISH's followers, or else 1 if it had an effect. */
	unsigned outcome;
	struct source_item *item; /* the source sets this, and uses it during the call */
};

enum write_result {
	WRITES_MADE,
	/* All were ignored, because one has an own time that is older than its item's. */
	WRITES_LATE,
	WRITES_REFUSED,
};

/* Makes all of the writes or none, in order and as one instant. `holder` may be NULL. */
enum write_result source_write(struct source *source, struct holder *holder, struct write *writes,
                               size_t count, GError **error);

/* Moves the writes that source_write() would not refuse to the front, and returns how many. */
size_t source_pick_acceptable(struct source *source, const struct holder *holder,
                              struct write *writes, size_t count);

/*
 * Tells the store of writes that are queued behind one that waits for it, so that they all share a
 * commit. No item changes. Any deletion among them must then be sent to source_write().
 */
void source_expect_writes(struct source *source, const struct holder *holder, struct write *writes,
                          size_t count);

/* Reads seconds since 1970 as a value's own time. */
bool own_time_parse(nanos *time, struct span seconds, GError **error);
