/* What a source takes from its store when it starts, and leaves there when it stops. */
#include "query/history.h"
#include "source/deletions.h"
#include "source/expiry.h"
#include "source/holder.h"
#include "source/journal/hooks.h"
#include "source/journal/state.h"
#include "source/published.h"

bool journal_load_record(struct journal *journal, const struct record *record, GError **error)
{
	struct source *source = journal->source;
	struct past_value past = {.value = value_nan,
	                          .time = record->time,
	                          .published_at = record->published_at,
	                          .own_time = record->own_time};
	const struct source_item *known = source_item_find(source, record->name);
	bool has_value = record->value.length > 0;

	journal->last_id = MAX(journal->last_id, record->id);
	if (known && known->is_defined) {
		batch_add_record(journal->open, &(struct record){.id = record->id});
		return true;
	}
	if (known && known->is_published)
		return error_set(error, "%s is there twice", quote_span(record->name).text);
	if (has_value &&
	    !value_parse(&past.value, record->value.bytes, record->value.length, error))
		return false;
	if (name_is_expression(record->name))
		return published_check_name(source, record->name, error);
	/* With only a part of the store, a total over a pattern would be wrong. */
	if (!memory_has_room(source->node, MEMORY_FOR_OLD_WORK, 0, NULL))
		return error_set(error,
		                 "they do not fit in memory, after %" G_GUINT64_FORMAT
		                 " of them; raise --max-memory, or the limit that the system sets",
		                 source->node->stats.items);
	/* Who owns the name is not known yet. */
	struct source_item *item = source_item_obtain(source, record->name, error);

	if (!item)
		return false;
	published_add(item);
	item->entry.id = record->id;
	item->entry.stored = has_value ? STORED_VALUE : STORED_NAME;
	(has_value ? published_bring_back : published_bring_back_lapsed)(item, &past);
	/*
	 * The item has only now gone NaN. That time is stored, or each restart would put off its
	 * forgetting.
	 */
	if (item->has_lapsed && expiry_may_forget(item) && (has_value || !record->time))
		journal_enqueue(item);
	/*
	 * No turn ends while the store is read, so the work of expressions would otherwise pile up.
	 */
	queries_finish(source->queries);
	return true;
}

void journal_load_deletion(struct journal *journal, struct span name, nanos time)
{
	deletions_add(journal->source->deletions, name, time);
}

void journal_load_history(struct journal *journal, const char *key, const char *saved)
{
	history_resume(journal->source->queries, key, saved);
}

void journal_load_lineage(struct journal *journal, uint64_t lineage)
{
	journal->lineage = lineage;
}

static void store_histories(struct journal *journal, bool are_saved)
{
	const struct queries *queries = journal->source->queries;
	g_autoptr(GPtrArray) keys = history_keys(queries);
	GHashTable *histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for (guint i = 0; i < keys->len; i++)
		g_hash_table_insert(histories, g_strdup(keys->pdata[i]),
		                    are_saved ? history_save(queries, keys->pdata[i]) : NULL);
	journal->open->histories = histories;
}

void journal_start(struct journal *journal, uint64_t identity)
{
	struct source *source = journal->source;

	journal->identity = identity;
	source->history = journal->lineage ? journal->lineage : identity;
	queries_advance(source->queries, source->node->since_1970);
	queries_finish(source->queries);
	/* Any sample outdates the stored histories, so only a clean stop keeps them. */
	store_histories(journal, false);
	journal->is_started = true;
}

void journal_stop(struct journal *journal)
{
	holders_finish_settling(journal->source);
	for (struct source_item *item; (item = journal_first_queued(journal));)
		journal_finalize(item);
	queries_finish(journal->source->queries);
	/* A window over time must know until when its value was in force. */
	queries_advance(journal->source->queries, journal->source->node->since_1970);
	queries_finish(journal->source->queries);
	store_histories(journal, true);
	journal->retry_at = 0;
}
