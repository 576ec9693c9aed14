#include "source/publish.h"

#include "common/span_table.h"
#include "query/query.h"
#include "source/creations.h"
#include "source/derived.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/journal/journal.h"
#include "source/published.h"

/* Returns how many clients and dependents follow the item. */
static inline unsigned publish(struct source_item *item, struct holder *holder,
                               const struct value *value, nanos own_time)
{
	if (G_UNLIKELY(!item->is_published)) {
		creations_add(holder, item);
		published_add(item);
	}
	if (G_UNLIKELY(!hold_is_up_to_date(item, holder))) {
		/* A late write from a publisher's old connection must not undo a newer one. */
		if (hold_is_superseded(item, holder))
			return 0;
		hold_take(item, holder);
	}
	published_take(item, value, own_time);
	return source_item_follower_count(item);
}

static inline long publish_one(struct source *source, struct holder *holder, struct span name,
                               struct source_item *item, const struct value *value, GError **error)
{
	if (!item)
		item = source_item_find(source, name);
	if (G_UNLIKELY(queries_are_behind(source->queries)) &&
	    !derived_admit(source, name, item, error))
		return -1;
	if (G_UNLIKELY(!item || !value->is_plain) &&
	    !published_has_room(source, item, value, MEMORY_FOR_NEW_WORK, error))
		return -1;
	if (!item || !item->is_published || source->may_have_lost_items) {
		item = published_obtain(source, name, error);
		if (!item || !creations_admit(holder, item, NULL, error))
			return -1;
	}
	if (source->journal && !(item->entry.may_change_freely && item->holder == holder) &&
	    !journal_admit_publish(item, holder, value, 0, error))
		return -1;
	return publish(item, holder, value, 0);
}

long source_publish(struct source *source, struct span name, const struct value *value,
                    GError **error)
{
	return publish_one(source, NULL, name, NULL, value, error);
}

long holder_publish(struct holder *holder, struct span name, const struct value *value,
                    GError **error)
{
	return publish_one(holder->source, holder, name, NULL, value, error);
}

__attribute__((flatten)) long holder_publish_found(struct holder *holder, struct span name,
                                                   struct source_item *item,
                                                   const struct value *value)
{
	return publish_one(holder->source, holder, name, item, value, NULL);
}

static bool delete_item(struct source *source, const struct holder *holder, struct span name)
{
	struct source_item *item = source_item_find(source, name);

	source_note_deletion(source, name, source->node->since_1970);
	if (!item || !item->is_published || hold_is_superseded(item, holder))
		return false;
	hold_end(item, holder);
	published_remove(item);
	return true;
}

/*
 * Checks the write, and makes its item, so that the write cannot fail later for want of room.
 * `admitted` is as for creations_admit().
 */
static bool prepare(struct source *source, const struct holder *holder, struct write *write,
                    GHashTable **admitted, GError **error)
{
	if (write->own_time > source->node->since_1970 + MAX_TIME_AHEAD)
		return error_set(
			error,
			"the time of %s is more than a minute ahead of the source's clock; "
			"give seconds since 1970",
			quote_span(write->name).text);
	const struct source_item *item = write->item = source_item_find(source, write->name);

	if (!derived_admit(source, write->name, item, error))
		return false;
	if (write->kind == WRITE_DELETE)
		return published_check_name(source, write->name, error) &&
		       name_check(write->name, error);
	if (!published_has_room(source, item, &write->value, MEMORY_FOR_NEW_WORK, error))
		return false;
	if (item && item->is_published && !source->may_have_lost_items)
		return true;
	write->item = published_obtain(source, write->name, error);
	return write->item && creations_admit(holder, write->item, admitted, error);
}

/* `earlier` has each item's latest write before this one that set or cleared its own time. */
static bool is_late(const struct write *write, GHashTable *earlier)
{
	const struct write *before = earlier ? g_hash_table_lookup(earlier, &write->name) : NULL;

	return write->own_time < (before ? before->own_time : write->item->own_time);
}

/*
 * Whether no write can change whether a later one is late. That holds if own times never fall and
 * nothing is deleted, as in most batches.
 */
static bool are_independent(const struct write *writes, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (writes[i - 1].kind == WRITE_DELETE ||
		    writes[i].own_time < writes[i - 1].own_time)
			return false;
	return true;
}

static bool any_is_late(struct write *writes, size_t count)
{
	g_autoptr(GHashTable) earlier =
		are_independent(writes, count) ? NULL : span_table_new(NULL);

	for (struct write *write = writes; write < writes + count; write++) {
		if (write->own_time && is_late(write, earlier))
			return true;
		if (earlier && (write->own_time || write->kind == WRITE_DELETE))
			g_hash_table_insert(earlier, &write->name, write);
	}
	return false;
}

static unsigned make(struct source *source, struct holder *holder, const struct write *write)
{
	if (write->kind == WRITE_DELETE)
		return delete_item(source, holder, write->name);
	if (write->kind == WRITE_IF_NEW && write->item->is_published)
		return 0;
	unsigned followers = publish(write->item, holder, &write->value, write->own_time);

	return write->kind == WRITE_IF_NEW ? 1 : followers;
}

/* One publish is an instant by itself. */
static void make_all(struct source *source, struct holder *holder, struct write *writes,
                     size_t count)
{
	bool needs_instant = count != 1 || writes->kind == WRITE_DELETE;

	if (needs_instant)
		source_begin_instant(source);
	for (size_t i = 0; i < count; i++)
		writes[i].outcome = make(source, holder, &writes[i]);
	if (needs_instant)
		source_end_instant(source);
}

/* Checks the writes, and changes no value. WRITES_MADE here means that they can be made. */
static enum write_result check(struct source *source, const struct holder *holder,
                               struct write *writes, size_t count, GError **error)
{
	g_autoptr(GHashTable) admitted = NULL;

	if (count > MAX_BATCH_ITEMS) {
		error_set(error, "a batch may have at most %d items", MAX_BATCH_ITEMS);
		return WRITES_REFUSED;
	}
	for (size_t i = 0; i < count; i++)
		if (!prepare(source, holder, &writes[i], &admitted, error))
			return WRITES_REFUSED;
	return any_is_late(writes, count) ? WRITES_LATE : WRITES_MADE;
}

enum write_result source_write(struct source *source, struct holder *holder, struct write *writes,
                               size_t count, GError **error)
{
	enum write_result result = check(source, holder, writes, count, error);

	if (result == WRITES_LATE)
		source->node->stats.late += count;
	if (result == WRITES_MADE) {
		if (source->journal && !journal_admit_writes(source, holder, writes, count, error))
			return WRITES_REFUSED;
		make_all(source, holder, writes, count);
	}
	if (source->journal)
		journal_note_writes(source, writes, count);
	return result;
}

size_t source_pick_acceptable(struct source *source, const struct holder *holder,
                              struct write *writes, size_t count)
{
	g_autoptr(GHashTable) admitted = NULL;
	size_t picked = 0;

	for (size_t i = 0; i < count; i++) {
		g_autoptr(GError) error = NULL;

		if (prepare(source, holder, &writes[i], &admitted, &error) ||
		    g_error_matches(error, JOURNAL_ERROR, JOURNAL_WAIT))
			writes[picked++] = writes[i];
	}
	return picked;
}

void source_expect_writes(struct source *source, const struct holder *holder, struct write *writes,
                          size_t count)
{
	if (source->journal && check(source, holder, writes, count, NULL) == WRITES_MADE)
		journal_admit_writes(source, holder, writes, count, NULL);
}

bool own_time_parse(nanos *time, struct span seconds, GError **error)
{
	struct value value;

	if (!value_parse(&value, seconds.bytes, seconds.length, NULL) || !value_is_number(&value) ||
	    value.text[0] == '-')
		return error_set(error, "%s is not a time; give seconds since 1970",
		                 quote_span(seconds).text);
	fixed count = value_is_measurable(&value) ? value.amount / (FIXED_ONE / SECOND) : NEVER;

	/* 0 stands for no time at all. */
	*time = (nanos)CLAMP(count, 1, NEVER);
	return true;
}
