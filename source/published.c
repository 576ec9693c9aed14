#include "source/published.h"

#include "core/clients/delivery.h"
#include "query/query.h"
#include "source/creations.h"
#include "source/deletions.h"
#include "source/directory.h"
#include "source/expiry.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/standby/log.h"

void source_begin_instant(struct source *source)
{
	if (source->log)
		log_instant(source->log, ENTRY_BEGIN_INSTANT);
	queries_begin_instant(source->queries);
}

void source_end_instant(struct source *source)
{
	if (source->log)
		log_instant(source->log, ENTRY_END_INSTANT);
	queries_end_instant(source->queries);
}

void source_note_deletion(struct source *source, struct span name, nanos time)
{
	if (source->log)
		log_deletion(source->log, name, time);
	deletions_add(source->deletions, name, time);
}

bool source_owns(const struct source *source, struct span name, GError **error)
{
	const struct membership *owner = node_route(source->node, name, error);

	if (!owner || owner == &source->membership)
		return owner;
	if (!membership_is_overlay(owner))
		return error_set(error, "this source does not know yet whether it owns %s",
		                 quote_span(name).text);
	return error_set(error, "%s belongs to the source %s", quote_span(name).text,
	                 quote(owner->name).text);
}

bool source_refuse_computed(struct span name, GError **error)
{
	return error_set(error, "%s is computed by the source, and cannot be published or deleted",
	                 quote_span(name).text);
}

bool published_check_name(const struct source *source, struct span name, GError **error)
{
	const struct source_item *item = source_item_find(source, name);

	if (name_is_expression(name) || (item && item->is_defined))
		return source_refuse_computed(name, error);
	return source_owns(source, name, error);
}

struct source_item *published_obtain(struct source *source, struct span name, GError **error)
{
	return published_check_name(source, name, error) ? source_item_obtain(source, name, error)
	                                                 : NULL;
}

bool published_has_room(const struct source *source, const struct source_item *item,
                        const struct value *value, enum memory_purpose purpose, GError **error)
{
	if (!item)
		return memory_has_room(source->node, purpose, 0, error);
	/* A value that cannot be packed needs a struct item. */
	return item->is_followed || value->is_plain || !value_is_number(value) ||
	       memory_has_room(source->node, MEMORY_FOR_OLD_WORK, 0, error);
}

void published_add(struct source_item *item)
{
	item->is_published = true;
	expiry_choose_rules(item);
	directory_add(item->source->directory, item);
}

static bool set_value_for_queries(struct source_item *item, const struct value *value, nanos time,
                                  bool is_sample)
{
	struct value before = source_item_reading(item).value;
	bool has_changed = source_set_value(item, value, time);

	queries_change(item->source->queries,
	               &(struct item_change){source_item_name(item), source_item_input(item),
	                                     &before, value, .is_sample = is_sample,
	                                     .published_at = source_item_published_at(item)},
	               item->source->node->since_1970);
	return has_changed;
}

/* Every value of a published item passes here, so that expressions and the store hear of it. */
static inline void set_value(struct source_item *item, const struct value *value, nanos time,
                             bool is_sample)
{
	bool has_changed = source_item_input(item) || queries_have_patterns(item->source->queries)
	                           ? set_value_for_queries(item, value, time, is_sample)
	                           : source_set_value(item, value, time);

	if (item->source->journal)
		journal_note(item, has_changed);
}

static void spread_if_repeat(struct item *item, const struct value *value, nanos time)
{
	struct reading reading = item->reading;

	if (!value_same(&reading.value, value))
		return;
	reading.value = *value;
	reading.time = time;
	subscription_repeat_all(item, &reading);
}

void published_take(struct source_item *item, const struct value *value, nanos own_time)
{
	struct node *node = item->source->node;
	nanos time = own_time ? own_time : node->since_1970;

	if (item->source->log)
		log_sample(item->source->log, item, value, own_time);
	node->stats.load.updates_in++;
	item->published_at = node->since_1970;
	item->has_lapsed = item->is_undated = false;
	if (own_time)
		item->own_time = own_time;
	if (node->clients->channels_taking_repeats > 0 && item->is_followed)
		spread_if_repeat(&item->followed->item, value, time);
	set_value(item, value, time, true);
	if (expiry_applies(item))
		expiry_schedule(item, 0);
}

static void log_next_state(struct source_item *item, const struct value *value, nanos time)
{
	struct reading next = source_item_reading(item);

	if (!value_same(&next.value, value))
		next = (struct reading){*value, item->source->sequence + 1, time};
	log_state(item->source->log, item, &next);
}

/* `age` is how long ago the item first got the value. */
static void set_without_sample(struct source_item *item, const struct value *value, nanos time,
                               nanos age)
{
	if (item->source->log)
		log_next_state(item, value, time);
	set_value(item, value, time, false);
	if (expiry_applies(item))
		expiry_schedule(item, age);
}

void published_bring_back(struct source_item *item, const struct past_value *past)
{
	nanos age = MAX(item->source->node->since_1970 - past->published_at, 0);

	item->published_at = past->published_at;
	item->own_time = past->own_time;
	item->is_undated = false;
	if (value_is_number(&past->value) && expiry_is_due(item, age)) {
		published_lapse(item);
		return;
	}
	item->has_lapsed = false;
	set_without_sample(item, &past->value, past->time, age);
}

void published_bring_back_lapsed(struct source_item *item, const struct past_value *past)
{
	nanos now = item->source->node->since_1970;
	nanos since = past->time ? MIN(past->time, now) : now;

	item->published_at = past->published_at;
	item->own_time = past->own_time;
	item->has_lapsed = item->is_undated = true;
	set_without_sample(item, &value_nan, since, now - since);
}

void published_copy(struct source_item *item, const struct past_value *past, uint64_t sequence,
                    bool has_lapsed)
{
	nanos since = has_lapsed ? past->time : past->published_at;

	item->published_at = past->published_at;
	item->own_time = past->own_time;
	item->has_lapsed = has_lapsed;
	item->is_undated = past->is_undated;
	item->source->sequence = sequence - 1;
	set_without_sample(item, &past->value, past->time,
	                   MAX(item->source->node->since_1970 - since, 0));
	source_item_restamp(item, sequence, past->time);
}

void published_lapse(struct source_item *item)
{
	item->has_lapsed = true;
	set_without_sample(item, &value_nan, item->source->node->since_1970, 0);
}

void published_set_held(struct source_item *item, bool is_held)
{
	if (item->holder)
		item->holder->held_count += is_held - item->is_held;
	item->is_held = is_held;
	if (item->source->log)
		log_item(item->source->log, ENTRY_HOLD, item);
	if (item->source->journal)
		journal_note(item, false);
}

void published_remove(struct source_item *item)
{
	struct node *node = item->source->node;
	struct source *source = item->source;

	if (source->log)
		log_item(source->log, ENTRY_REMOVAL, item);
	item->is_published = item->is_held = item->has_lapsed = false;
	item->published_at = item->own_time = 0;
	expiry_end(item);
	creations_remove(item);
	set_value_for_queries(item, &(struct value){.kind = VALUE_ABSENT}, node->since_1970, false);
	if (item->is_followed)
		item_tidy_later(&item->followed->item);
	source_item_tidy_later(item);
}
