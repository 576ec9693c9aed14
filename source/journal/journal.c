/* The records of items, the checks for those that have gone quiet, and the life of a batch. */
#include "source/expiry.h"
#include "source/journal/hooks.h"
#include "source/journal/state.h"

/*
 * An item that changes is checked once an interval, until it is found to be quiet. So its value is
 * handed to the store at most 3.6 s after its last change. Checks fall on whole steps, so that they
 * share commits. The first comes as late as that allows, which gives the item's publisher time to
 * come to hold it, and so spares two records.
 */
#define QUIET (1900 * MILLISECOND)
#define CHECK_INTERVAL (1600 * MILLISECOND)
#define FIRST_CHECK_INTERVAL (QUIET + CHECK_INTERVAL)
#define CHECK_STEP (100 * MILLISECOND)
#define RETRY_INTERVAL SECOND

/*
 * Checks run in slices, so that they hold up neither the loop nor a commit that a publisher awaits.
 */
enum { SLICE = 8192 };

static nanos now(const struct journal *journal)
{
	return journal->source->node->now;
}

struct journal *journal_new(struct source *source)
{
	struct journal *journal = source->journal = g_new(struct journal, 1);

	*journal = (struct journal){.source = source, .open = batch_new(), .open_number = 1};
	TAILQ_INIT(&journal->sooner);
	TAILQ_INIT(&journal->later);
	return journal;
}

void journal_free(struct journal *journal)
{
	batch_free(journal->open);
	g_clear_pointer(&journal->out, batch_free);
	g_free(journal->failure);
	g_free(journal);
}

struct record *journal_store(struct source_item *item, enum stored stored)
{
	struct journal *journal = journal_of(item);
	struct journal_entry *entry = &item->entry;

	if (!entry->id)
		entry->id = ++journal->last_id;
	struct record record = {
		.id = entry->id, .published_at = item->published_at, .own_time = item->own_time};
	struct reading reading = source_item_reading(item);

	if (stored == STORED_NAME || stored == STORED_VALUE)
		record.name = source_item_name(item);
	if (stored == STORED_VALUE)
		record.value = value_text(&reading.value);
	if (stored == STORED_VALUE || item->has_lapsed)
		record.time = reading.time;
	entry->is_redated = false;
	entry->has_own_time = item->own_time;
	if (stored != entry->stored && stored != STORED_VALUE)
		journal->urgent_number = journal->open_number;
	if (stored != entry->stored) {
		entry->stored = stored;
		entry->batch = journal->open_number;
		entry->may_change_freely = false;
	}
	return batch_add_record(journal->open, &record);
}

void journal_store_claims(struct journal *journal, const char *claims)
{
	batch_set_claims(journal->open, span_of(claims));
}

static struct check_queue *queue_of(const struct source_item *item)
{
	return item->entry.is_checked_later ? &journal_of(item)->later : &journal_of(item)->sooner;
}

static void enqueue(struct source_item *item, bool is_checked_later)
{
	nanos next_step = (now(journal_of(item)) / CHECK_STEP + 1) * CHECK_STEP;

	item->entry.is_checked_later = is_checked_later;
	item->entry.check_at =
		next_step + (is_checked_later ? FIRST_CHECK_INTERVAL : CHECK_INTERVAL);
	TAILQ_INSERT_TAIL(queue_of(item), item, entry.among_queued);
}

/* An item that has only now changed is checked later, unless it has an own time to write. */
void journal_enqueue(struct source_item *item)
{
	if (!item->entry.check_at)
		enqueue(item, item->entry.changed_at == now(journal_of(item)) && !item->own_time &&
		                      item->entry.stored != STORED_ERASED);
}

static void dequeue(struct source_item *item)
{
	if (item->entry.check_at)
		TAILQ_REMOVE(queue_of(item), item, entry.among_queued);
	item->entry.check_at = 0;
}

struct source_item *journal_first_queued(const struct journal *journal)
{
	struct source_item *sooner = TAILQ_FIRST(&journal->sooner);
	struct source_item *later = TAILQ_FIRST(&journal->later);

	if (!sooner || !later)
		return sooner ? sooner : later;
	return sooner->entry.check_at <= later->entry.check_at ? sooner : later;
}

void journal_finalize(struct source_item *item)
{
	enum stored stored = item->entry.stored;

	dequeue(item);
	if (item->is_published) {
		journal_store(item, journal_keeps_value(item) ? STORED_VALUE : STORED_NAME);
		return;
	}
	if (stored == STORED_NAME || stored == STORED_VALUE)
		journal_store(item, STORED_NOTHING);
	item->entry = (struct journal_entry){0};
	source_item_tidy_later(item);
}

void journal_note(struct source_item *item, bool has_changed)
{
	struct journal_entry *entry = &item->entry;

	if (has_changed && !item->has_lapsed)
		entry->changed_at = item->source->node->now;
	entry->is_redated = false;
	if (G_UNLIKELY(item->has_lapsed || !entry->may_change_freely)) {
		if (!journal_of(item)->is_started)
			return;
		entry->may_change_freely = false;
		/* The source's own changes, such as an expiry, do not ask first. */
		if (entry->stored == STORED_NOTHING ||
		    (entry->stored == STORED_VALUE && (has_changed || item->is_held)))
			journal_store(item, STORED_NAME);
	}
	/* An item whose value is not kept is written again only for the sake of its times. */
	if (!entry->check_at && (journal_keeps_value(item) || item->own_time ||
	                         (item->has_lapsed && expiry_may_forget(item))))
		journal_enqueue(item);
}

/* Whether the item's record stays right however often its holder publishes it. */
static bool needs_only_its_name(const struct source_item *item)
{
	const struct journal_entry *entry = &item->entry;

	return item->is_held && !item->has_lapsed && !item->own_time &&
	       entry->stored == STORED_NAME && !entry->is_redated && !entry->has_own_time;
}

/* Whether an item that goes on changing needs its record written again. */
static bool has_outgrown_record(const struct source_item *item)
{
	const struct journal_entry *entry = &item->entry;

	if (!item->is_published || !journal_is_on_disk(item))
		return false;
	/* The record was erased for a deletion that has not come after all. */
	if (entry->stored == STORED_ERASED)
		return true;
	/* After a crash, the own time in the record is all that keeps a late value out. */
	return entry->stored == STORED_NAME && item->own_time && !entry->is_redated;
}

static void check(struct journal *journal, struct source_item *item)
{
	struct journal_entry *entry = &item->entry;

	if (needs_only_its_name(item)) {
		dequeue(item);
		return;
	}
	if (journal_is_on_disk(item) && now(journal) - entry->changed_at >= QUIET) {
		journal_finalize(item);
		journal->checked_records++;
		return;
	}
	if (has_outgrown_record(item)) {
		journal_store(item, STORED_NAME);
		journal->checked_records++;
	}
	dequeue(item);
	enqueue(item, false);
}

/*
 * Each record that a publisher waits for leads to a later check. So that checks keep up, they may
 * add as many records to a batch as publishers have, and a slice more.
 */
static nanos next_check(const struct journal *journal)
{
	const struct source_item *first = journal_first_queued(journal);
	bool is_full = 2 * journal->checked_records >= SLICE + journal->open->records->len;

	return !first || is_full || journal->failure ? NEVER : first->entry.check_at;
}

nanos journal_deadline(const struct journal *journal)
{
	return journal->retry_at ? journal->retry_at : next_check(journal);
}

void journal_run_timers(struct journal *journal)
{
	if (journal->retry_at <= now(journal))
		journal->retry_at = 0;
	for (int left = SLICE; left > 0 && next_check(journal) <= now(journal); left--)
		check(journal, journal_first_queued(journal));
}

struct batch *journal_next_batch(struct journal *journal)
{
	if (journal->out || journal->retry_at)
		return NULL;
	if (batch_is_empty(journal->open)) {
		journal->checked_records = 0;
		return NULL;
	}
	journal->out = journal->open;
	journal->open = batch_new();
	journal->open_number++;
	journal->checked_records = 0;
	return journal->out;
}

void journal_committed(struct journal *journal)
{
	g_clear_pointer(&journal->out, batch_free);
	g_clear_pointer(&journal->failure, g_free);
	journal->committed_number = journal->open_number - 1;
	journal->outcomes++;
}

/* The changes that were waiting will be refused, so the next try must not bring them about. */
static void undo_records_ahead(struct check_queue *queue)
{
	struct source_item *next;

	for (struct source_item *item = TAILQ_FIRST(queue); item; item = next) {
		next = TAILQ_NEXT(item, entry.among_queued);
		if (!journal_is_on_disk(item))
			journal_finalize(item);
	}
}

void journal_failed(struct journal *journal, const char *cause)
{
	batch_append(journal->out, journal->open);
	batch_free(journal->open);
	journal->open = g_steal_pointer(&journal->out);
	if (!journal->failure) {
		undo_records_ahead(&journal->sooner);
		undo_records_ahead(&journal->later);
	}
	g_free(journal->failure);
	journal->failure = g_strdup(cause);
	journal->retry_at = now(journal) + RETRY_INTERVAL;
	journal->outcomes++;
}

uint64_t journal_outcomes(const struct source *source)
{
	return source->journal->outcomes;
}
