#include "base/short_span.h"
#include "common/span_table.h"
#include "core/clients/clients.h"
#include "core/spread.h"
#include "source/directory.h"
#include "source/doubt.h"

struct reading source_item_reading(const struct source_item *item)
{
	if (item->is_followed)
		return item->followed->item.reading;
	struct reading reading = {.sequence = item->packed.sequence, .time = item->packed.time};

	if (item->packed_kind == VALUE_EXACT)
		value_from_plain(&reading.value, item->packed.count, item->packed_places);
	else if (item->packed_kind == VALUE_NAN)
		reading.value = value_nan;
	return reading;
}

bool source_item_has_value(const struct source_item *item, const struct value *value)
{
	if (item->is_followed)
		return value_same(&item->followed->item.reading.value, value);
	return item->packed_kind == value->kind &&
	       plain_amount(item->packed.count, item->packed_places) == value->amount;
}

static bool can_be_packed(const struct value *value)
{
	return value->is_plain || !value_has_numbers(value);
}

static void pack(struct source_item *item, const struct value *value, uint64_t sequence, nanos time)
{
	item->packed_kind = value->kind;
	item->packed_places = value->places;
	item->packed.count = value->count;
	item->packed.sequence = sequence;
	item->packed.time = time;
}

static bool is_named(const void *item, const void *name)
{
	return short_span_equals(source_item_name(item), *(const struct span *)name);
}

__attribute__((flatten)) struct source_item *source_item_find(const struct source *source,
                                                              struct span name)
{
	return table_find(&source->items, span_hash(name), is_named, &name);
}

struct source_item *source_item_obtain(struct source *source, struct span name, GError **error)
{
	struct source_item *item = source_item_find(source, name);

	if (item)
		return item;
	if (!item_admit(source->node, name, error))
		return NULL;
	item = g_malloc0(MAX(offsetof(struct source_item, name) + name.length + 1, sizeof(*item)));
	item->source = source;
	/* Repositories may still have a reading from before the item was deleted and freed. */
	item->packed.sequence = source->sequence;
	item->name_length = (uint16_t)name.length;
	memcpy(item->name, name.bytes, name.length);
	table_add(&source->items, span_hash(name), item);
	source_item_tidy_later(item);
	return item;
}

struct item *source_item_follow(struct source_item *item)
{
	if (item->is_followed)
		return &item->followed->item;
	struct item *followed = item_allocate(&item->source->membership, source_item_name(item));

	followed->reading = source_item_reading(item);
	doubt_set_bound(item->source, followed);
	item_tidy_later(followed);
	item->is_followed = true;
	item->followed = followed_item_of(followed);
	item->followed->owner = item;
	return followed;
}

static void spread(struct source *source, struct followed_item *followed, const struct value *value,
                   nanos time)
{
	struct item *item = &followed->item;

	item_set_reading(item, value, source->sequence, time);
	if (item->tagging_state)
		item->tag = source->membership.policy.tagger->tag(item);
	item_spread_update(item);
	item->tag = 0;
	if (followed->planned)
		layout_observe(source->layout, followed->planned, value);
}

bool source_set_value(struct source_item *item, const struct value *value, nanos time)
{
	struct source *source = item->source;

	if (source_item_has_value(item, value)) {
		if (item->is_followed)
			source->node->stats.load.filtered +=
				item_counted_followers(&item->followed->item);
		return false;
	}
	source->sequence++;
	if (!item->is_followed && !can_be_packed(value))
		source_item_follow(item);
	if (item->is_followed)
		spread(source, item->followed, value, time);
	else
		pack(item, value, source->sequence, time);
	return true;
}

void source_item_restamp(struct source_item *item, uint64_t sequence, nanos time)
{
	if (item->is_followed) {
		item->followed->item.reading.sequence = sequence;
		item->followed->item.reading.time = time;
	} else {
		item->packed.sequence = sequence;
		item->packed.time = time;
	}
}

static bool is_in_use(const struct source_item *item)
{
	return item->is_followed || source_item_is_known(item) ||
	       item->entry.stored != STORED_NOTHING;
}

void source_item_unfollow(struct source_item *item)
{
	struct item *followed = &item->followed->item;
	const struct reading *reading = &followed->reading;

	if (source_item_is_known(item) && !can_be_packed(&reading->value))
		return;
	item->is_followed = false;
	/* An expression's value ends with the expression. */
	pack(item,
	     source_item_is_known(item) ? &reading->value : &(struct value){.kind = VALUE_ABSENT},
	     source_item_is_known(item) ? reading->sequence : item->source->sequence,
	     reading->time);
	item_deallocate(followed);
	source_item_tidy_later(item);
}

static void free_item(struct source_item *item)
{
	g_free(item->expiry);
	g_free(item);
}

static void forget(struct source_item *item)
{
	directory_remove(item->source->directory, item);
	table_remove(&item->source->items, span_hash(source_item_name(item)), item);
	item->source->node->stats.items--;
	free_item(item);
}

static bool tidy_some(struct job *job)
{
	struct source *source = OWNER_OF(job, struct source, tidying);
	struct work *work = &source->node->work;
	GPtrArray *untidy = source->untidy;

	while (untidy->len > 0 && work_remains(work)) {
		struct source_item *item = g_ptr_array_steal_index_fast(untidy, untidy->len - 1);

		item->is_untidy = false;
		work_charge(work, is_in_use(item) ? WORK_LOOK : WORK_STEP);
		if (!is_in_use(item))
			forget(item);
	}
	if (untidy->len > 0)
		return false;
	g_clear_pointer(&source->untidy, g_ptr_array_unref);
	return true;
}

void source_item_tidy_later(struct source_item *item)
{
	struct source *source = item->source;

	if (item->is_untidy || is_in_use(item))
		return;
	if (!source->untidy)
		source->untidy = g_ptr_array_new();
	item->is_untidy = true;
	g_ptr_array_add(source->untidy, item);
	job_defer(&source->node->work, &source->tidying, tidy_some);
}

bool source_visit_some(const struct membership *membership, struct table_walk *walk,
                       item_visitor *visit, void *context)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	if (!table_step(&source_of(membership)->items, walk, items))
		return false;
	for (guint i = 0; i < items->len; i++) {
		const struct source_item *item = items->pdata[i];
		struct reading reading = source_item_reading(item);

		if (reading.value.kind != VALUE_ABSENT)
			visit(context, source_item_name(item), &reading,
			      !source_of(membership)->is_doubted);
	}
	work_charge(&membership->node->work, items->len * WORK_LOOK);
	return true;
}

void source_free_items(struct source *source)
{
	table_clear_full(&source->items, (GDestroyNotify)free_item);
	job_cancel(&source->node->work, &source->tidying);
	g_clear_pointer(&source->untidy, g_ptr_array_unref);
}
