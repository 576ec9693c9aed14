#include "source/standby/playback.h"

#include "common/text.h"
#include "core/protocol/wire.h"
#include "query/history.h"
#include "source/deletions.h"
#include "source/derived.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/journal/replica.h"
#include "source/ownership.h"
#include "source/published.h"
#include "source/standby/log.h"
#include "source/standby/stand_ins.h"

struct playback {
	struct source *source;
	struct stand_ins *stand_ins;
	uint64_t highest_sequence;

	/* The fields below are used during a transfer. */
	bool has_old_items;
	struct table named; /* the items that the log has named, if there are any old ones */
	struct table_walk walk;
	struct job deleting;
	bool has_all_items;
};

/* One segment, as far as it has been read. */
struct reader {
	struct playback *playback;
	struct wire_reader in;
	struct holder *holder;
	uint64_t sequence;
	bool is_in_instant;
	GError **error;
};

struct playback *playback_new(struct source *source)
{
	struct playback *playback = g_new(struct playback, 1);

	*playback = (struct playback){source, stand_ins_new(source),
	                              .highest_sequence = source->sequence};
	return playback;
}

static void stop_deleting(struct playback *playback)
{
	job_cancel(&playback->source->node->work, &playback->deleting);
	table_clear(&playback->named);
	playback->has_old_items = false;
}

void playback_free(struct playback *playback)
{
	stop_deleting(playback);
	stand_ins_free(playback->stand_ins);
	playback->source->leaders_time = 0;
	g_free(playback);
}

static bool was_named(const struct playback *playback, const struct source_item *item)
{
	return table_find(&playback->named, table_hash_number((uintptr_t)item), table_is_same,
	                  item);
}

static bool is_sound(const struct reader *reader)
{
	return (!reader->in.is_short && !reader->in.is_malformed) ||
	       error_set(reader->error, "its log is malformed");
}

static nanos read_time(struct reader *reader)
{
	uint64_t time = wire_read_number(&reader->in);

	reader->in.is_malformed |= time > NEVER / 2;
	return (nanos)time;
}

static struct span read_name(struct reader *reader)
{
	return wire_read_bytes(&reader->in, NAME_MAX_LENGTH);
}

static void set_holder(struct source_item *item, struct holder *holder)
{
	hold_take(item, holder);
	item->streams_at = NEVER;
}

/*
 * Unlike published_obtain(), this does not ask who owns the name. The leader has checked that, and
 * this node may not know yet.
 */
static struct source_item *obtain(struct source *source, struct span name, GError **error)
{
	const struct source_item *item = source_item_find(source, name);

	if (!name_is_expression(name) && !(item && item->is_defined))
		return source_item_obtain(source, name, error);
	error_set(error, "its log has a value of %s, which is computed", quote_span(name).text);
	return NULL;
}

/* Returns the item, which is published and has the segment's holder, or NULL with the error. */
static struct source_item *item_to_change(struct reader *reader, struct span name,
                                          const struct value *value, nanos own_time)
{
	struct playback *playback = reader->playback;
	struct source *source = playback->source;
	struct source_item *item = source_item_find(source, name);

	if (!published_has_room(source, item, value, MEMORY_FOR_OLD_WORK, reader->error))
		return NULL;
	if (!item || !item->is_published)
		item = obtain(source, name, reader->error);
	if (!item)
		return NULL;
	if (playback->has_old_items && !was_named(playback, item))
		table_add(&playback->named, table_hash_number((uintptr_t)item), item);
	/* The change does not wait for the store, but its confirmation does. */
	if (source->journal && !(item->entry.may_change_freely && item->holder == reader->holder))
		journal_admit_publish(item, reader->holder, value, own_time, NULL);
	if (!item->is_published)
		published_add(item);
	if (item->holder != reader->holder || item->is_held != (reader->holder != NULL))
		set_holder(item, reader->holder);
	return item;
}

static bool take_sample(struct reader *reader)
{
	struct span name = read_name(reader);
	struct span text = wire_read_bytes(&reader->in, VALUE_MAX_LENGTH);
	nanos own_time = read_time(reader);
	struct source_item *item;
	struct value value;

	reader->sequence += wire_read_number(&reader->in);
	if (!is_sound(reader) || !value_parse(&value, text.bytes, text.length, reader->error) ||
	    !(item = item_to_change(reader, name, &value, own_time)))
		return false;
	item->source->sequence = reader->sequence;
	published_take(item, &value, own_time);
	return true;
}

static bool take_state(struct reader *reader)
{
	struct span name = read_name(reader);
	struct span text = wire_read_bytes(&reader->in, VALUE_MAX_LENGTH);
	uint64_t sequence = wire_read_number(&reader->in);
	struct past_value past = {.value = value_nan};
	struct source_item *item;

	past.time = read_time(reader);
	past.published_at = read_time(reader);
	past.own_time = read_time(reader);
	past.is_undated = wire_read_number(&reader->in);
	if (!is_sound(reader) ||
	    (text.length > 0 &&
	     !value_parse(&past.value, text.bytes, text.length, reader->error)) ||
	    !(item = item_to_change(reader, name, &past.value, past.own_time)))
		return false;
	published_copy(item, &past, sequence, text.length == 0);
	if (item->source->journal)
		journal_note_copied(item);
	return true;
}

/* Both are ignored for an item that is not published here, as its state has yet to come. */
static bool take_hold_or_removal(struct reader *reader, enum entry_kind kind)
{
	struct source_item *item = source_item_find(reader->playback->source, read_name(reader));

	if (item && item->is_published && kind == ENTRY_HOLD)
		set_holder(item, reader->holder);
	else if (item && item->is_published)
		source_remove_item(item);
	return is_sound(reader);
}

static bool take_deletion(struct reader *reader)
{
	struct source *source = reader->playback->source;
	struct span name = read_name(reader);
	nanos time = read_time(reader);

	if (!is_sound(reader) || !name_check(name, reader->error))
		return false;
	if (deletions_time(source->deletions, name) == time)
		return true;
	deletions_add(source->deletions, name, time);
	if (source->journal)
		journal_note_deletion(source->journal, name, time);
	return true;
}

static bool take_holder(struct reader *reader)
{
	bool is_held = wire_read_byte(&reader->in);
	uint64_t key = wire_read_number(&reader->in);
	uint64_t identity = wire_read_number(&reader->in);

	reader->holder = is_held ? stand_in_for(reader->playback->stand_ins, key, identity) : NULL;
	return is_sound(reader);
}

static bool take_history(struct reader *reader)
{
	struct source *source = reader->playback->source;
	g_autofree char *key = text_copy(read_name(reader));
	g_autofree char *saved = text_copy(wire_read_bytes(&reader->in, SIZE_MAX));

	reader->in.is_malformed |= reader->is_in_instant;
	if (!is_sound(reader))
		return false;
	queries_advance(source->queries, source->node->since_1970);
	queries_finish(source->queries);
	history_resume(source->queries, key, *saved ? saved : NULL);
	return true;
}

static void set_instant(struct reader *reader, bool is_in_instant)
{
	if (is_in_instant && !reader->is_in_instant)
		source_begin_instant(reader->playback->source);
	else if (!is_in_instant && reader->is_in_instant)
		source_end_instant(reader->playback->source);
	reader->is_in_instant = is_in_instant;
}

static bool take_entry(struct reader *reader)
{
	enum entry_kind kind = wire_read_byte(&reader->in);

	switch (kind) {
	case ENTRY_CLOCK:
		reader->playback->source->node->since_1970 = read_time(reader);
		return is_sound(reader);
	case ENTRY_HOLDER:
		return take_holder(reader);
	case ENTRY_SAMPLE:
		return take_sample(reader);
	case ENTRY_STATE:
		return take_state(reader);
	case ENTRY_HOLD:
	case ENTRY_REMOVAL:
		return take_hold_or_removal(reader, kind);
	case ENTRY_DELETION:
		return take_deletion(reader);
	case ENTRY_BEGIN_INSTANT:
	case ENTRY_END_INSTANT:
		set_instant(reader, kind == ENTRY_BEGIN_INSTANT);
		return true;
	case ENTRY_HISTORY:
		return take_history(reader);
	}
	reader->in.is_malformed = true;
	return is_sound(reader);
}

/* The node goes by the leader's clock meanwhile, so that times and windows come out the same. */
bool playback_segment(struct playback *playback, struct span segment, nanos since_1970,
                      GError **error)
{
	struct source *source = playback->source;
	struct reader reader = {playback, wire_reader_of(segment), .error = error};
	nanos local_time = source->node->since_1970;
	bool is_played = true;

	while (is_played && reader.in.at < reader.in.end) {
		is_played = take_entry(&reader);
		source->sequence = playback->highest_sequence =
			MAX(playback->highest_sequence, source->sequence);
	}
	set_instant(&reader, false);
	source->node->since_1970 = source->leaders_time = MIN(since_1970, NEVER / 2);
	queries_advance(source->queries, source->leaders_time);
	source->node->since_1970 = local_time;
	return is_played;
}

void playback_start_copy(struct playback *playback)
{
	stop_deleting(playback);
	playback->has_old_items = playback->source->items.count > 0;
	playback->has_all_items = false;
	playback->walk = (struct table_walk){0};
	derived_withhold(playback->source);
}

static bool delete_some(struct job *job)
{
	struct playback *playback = OWNER_OF(job, struct playback, deleting);
	struct work *work = &playback->source->node->work;
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	while (playback->has_old_items &&
	       table_step(&playback->source->items, &playback->walk, items)) {
		for (guint i = 0; i < items->len; i++) {
			struct source_item *item = items->pdata[i];
			bool is_old = item->is_published && !was_named(playback, item);

			work_charge(work, is_old ? WORK_STEP : 2 * WORK_LOOK);
			if (is_old)
				source_remove_item(item);
		}
		if (!work_remains(work))
			return false;
	}
	table_clear(&playback->named);
	playback->has_old_items = false;
	playback->has_all_items = true;
	return true;
}

void playback_delete_the_rest(struct playback *playback)
{
	job_start(&playback->source->node->work, &playback->deleting, delete_some);
}

bool playback_has_all_items(const struct playback *playback)
{
	return playback->has_all_items;
}

void playback_end_copy(struct playback *playback)
{
	derived_release(playback->source);
}
