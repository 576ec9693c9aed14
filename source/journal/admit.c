/* What must be on disk before a change is made. */
#include "common/span_table.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/journal/state.h"

static bool put_off(const struct journal *journal, GError **error)
{
	if (journal->failure)
		g_set_error_literal(error, JOURNAL_ERROR, JOURNAL_FAILED, journal->failure);
	else
		g_set_error_literal(error, JOURNAL_ERROR, JOURNAL_WAIT, "it waits for the store");
	return false;
}

/* Writes a record ahead of a change. If no change comes, the item's next check undoes that. */
static struct record *store_ahead(struct source_item *item, enum stored stored)
{
	struct journal_entry *entry = &item->entry;

	entry->batch = journal_of(item)->urgent_number = journal_of(item)->open_number;
	entry->changed_at = item->source->node->now;
	entry->may_change_freely = false;
	struct record *record = journal_store(item, stored);

	journal_enqueue(item);
	return record;
}

/*
 * Whether the store must get a record of the name, with no value, before the item changes. An item
 * whose record is already erased needs none: the deletion that waits will follow this change, and a
 * crash would only bring that deletion forward.
 */
static bool needs_name(const struct source_item *item)
{
	return item->entry.stored == STORED_NOTHING || item->entry.stored == STORED_VALUE;
}

static bool await_record(struct source_item *item, GError **error)
{
	if (needs_name(item) || !journal_is_on_disk(item))
		return put_off(journal_of(item), error);
	item->entry.may_change_freely = item->entry.stored == STORED_NAME && !item->has_lapsed;
	return true;
}

/*
 * After a restart, a publisher with an identity restores its value unless the record is dated
 * later. So the record needs a new date when another publisher takes the item over, and also when
 * the item has lapsed, as its last publisher may be unknown. If both publishers have identities and
 * are connected, no new date is needed: the first is told that it has lost the item.
 */
static bool takes_over(const struct source_item *item, const struct holder *holder)
{
	const struct holder *last = item->holder;
	uint64_t identity = holder ? holder->identity : 0;

	if (!last)
		return item->has_lapsed;
	return last->identity && last->identity != identity && !(last->kind && identity);
}

static bool admit_change(struct source_item *item, const struct holder *holder, nanos own_time,
                         GError **error)
{
	struct journal *journal = journal_of(item);
	struct journal_entry *entry = &item->entry;
	bool needs_date =
		entry->stored == STORED_NAME && !entry->is_redated && takes_over(item, holder);

	if (needs_date && journal->failure)
		return put_off(journal, error);
	if (needs_date || (needs_name(item) && !journal->failure)) {
		struct record *record = store_ahead(item, STORED_NAME);

		record->time = 0;
		record->published_at = item->source->node->since_1970;
		record->own_time = MAX(record->own_time, own_time);
		entry->has_own_time = record->own_time;
		entry->is_redated = true;
	}
	return await_record(item, error);
}

bool journal_admit_publish(struct source_item *item, const struct holder *holder,
                           const struct value *value, nanos own_time, GError **error)
{
	bool is_repeat = item->entry.stored == STORED_VALUE && !item->has_lapsed &&
	                 source_item_has_value(item, value);

	if (is_repeat && !hold_would_take(item, holder))
		return true;
	return admit_change(item, holder, own_time, error);
}

bool journal_admit_hold(struct source_item *item, GError **error)
{
	if (needs_name(item) && !journal_of(item)->failure)
		store_ahead(item, STORED_NAME);
	return await_record(item, error);
}

static bool admit_delete(struct source_item *item, GError **error)
{
	struct journal *journal = journal_of(item);

	if (item->entry.stored != STORED_ERASED && !journal->failure) {
		store_ahead(item, STORED_ERASED);
		batch_add_deletion(journal->open, source_item_name(item),
		                   item->source->node->since_1970);
	}
	return (item->entry.stored == STORED_ERASED && journal_is_on_disk(item)) ||
	       put_off(journal, error);
}

/* Maps each name that the writes delete to its last write, or is NULL if they delete none. */
static GHashTable *last_writes_of_deleted(const struct write *writes, size_t count)
{
	GHashTable *last = NULL;

	for (const struct write *write = writes; write < writes + count; write++) {
		if (write->kind == WRITE_DELETE && !last)
			last = span_table_new(NULL);
		if (write->kind == WRITE_DELETE ||
		    (last && g_hash_table_contains(last, &write->name)))
			g_hash_table_insert(last, (gpointer)&write->name, (gpointer)write);
	}
	return last;
}

/* The writes are one instant, so if they delete an item, only their last write to it counts. */
static bool admit_write(struct source_item *item, const struct holder *holder,
                        const struct write *write, const struct write *last_if_deleted)
{
	if (!item || hold_is_superseded(item, holder) ||
	    (last_if_deleted && write != last_if_deleted))
		return true;
	if (write->kind == WRITE_DELETE)
		return admit_delete(item, NULL);
	if (last_if_deleted)
		return admit_change(item, holder, write->own_time, NULL);
	return (write->kind == WRITE_IF_NEW && item->is_published) ||
	       journal_admit_publish(item, holder, &write->value, write->own_time, NULL);
}

bool journal_admit_writes(struct source *source, const struct holder *holder,
                          const struct write *writes, size_t count, GError **error)
{
	g_autoptr(GHashTable) last = last_writes_of_deleted(writes, count);
	bool is_admitted = true;

	for (const struct write *write = writes; write < writes + count; write++)
		is_admitted &= admit_write(
			write->kind == WRITE_DELETE ? source_item_find(source, write->name)
						    : write->item,
			holder, write, last ? g_hash_table_lookup(last, &write->name) : NULL);
	if (!is_admitted && source->journal->failure)
		journal_note_writes(source, writes, count);
	return is_admitted || put_off(source->journal, error);
}

void journal_note_writes(struct source *source, const struct write *writes, size_t count)
{
	for (const struct write *write = writes; write < writes + count; write++) {
		struct source_item *item =
			write->kind == WRITE_DELETE ? source_item_find(source, write->name) : NULL;

		if (!item)
			continue;
		if (!item->is_published)
			journal_finalize(item);
		else if (item->entry.stored == STORED_ERASED)
			store_ahead(item, STORED_NAME);
		else
			/* It was deleted and published again, so its record's own time must go. */
			journal_enqueue(item);
	}
}
