#include "tests/overlay/oracle.h"

#include "tests/support/testing.h"

const char *const fed_names[FED_ITEMS] = {"t0", "t1", "t2", "t3"};

void oracle_parse(struct value *value, int number)
{
	g_autofree char *text = g_strdup_printf("%d", number);

	*value = value_nan;
	assert_true(number == NOT_A_NUMBER || value_parse(value, text, strlen(text), NULL));
}

void oracle_start(struct oracle *oracle)
{
	for (int i = 0; i < FED_ITEMS; i++)
		oracle->items[i] =
			(struct fed_item){.absent_since = network_now(oracle->overlay->network)};
	g_string_truncate(oracle->totals, 0);
	oracle->total[0] = '\0';
	oracle_end_instant(oracle);
}

static void set_value(struct oracle *oracle, int index, int number, nanos now)
{
	struct fed_item *item = &oracle->items[index];
	struct value value;

	if (!item->exists || item->value != NOT_A_NUMBER)
		item->nan_since = now;
	item->exists = true;
	item->value = number;
	oracle_parse(&value, number);
	overlay_record(oracle->overlay, fed_names[index], &value);
}

void oracle_set(struct oracle *oracle, int index, int value, struct tenure *publisher, nanos time)
{
	struct fed_item *item = &oracle->items[index];

	set_value(oracle, index, value, time);
	item->changed_at = time;
	item->publisher = publisher;
	if (publisher && !publisher->first_at[index])
		publisher->first_at[index] = time;
	item->is_streamed = publisher && time - publisher->first_at[index] > STALE_AFTER;
}

void oracle_delete(struct oracle *oracle, int index, nanos time)
{
	struct fed_item *item = &oracle->items[index];

	*item = (struct fed_item){.changed_at = time,
	                          .absent_since = network_now(oracle->overlay->network),
	                          .samples = item->samples,
	                          .deletions = item->deletions + 1};
	overlay_record(oracle->overlay, fed_names[index], &(struct value){0});
}

void oracle_end_instant(struct oracle *oracle)
{
	bool has_nan = false;
	int count = 0;
	int sum = 0;
	struct value total;

	for (const struct fed_item *item = oracle->items; item < oracle->items + FED_ITEMS;
	     item++) {
		count += item->exists;
		sum += item->exists ? item->value : 0;
		has_nan |= item->exists && item->value == NOT_A_NUMBER;
	}
	oracle_parse(&total, has_nan || count == 0 ? NOT_A_NUMBER : sum);
	if (g_str_equal(total.text, oracle->total))
		return;
	g_strlcpy(oracle->total, total.text, sizeof(oracle->total));
	g_string_append_printf(oracle->totals, " %s", total.text);
	overlay_record(oracle->overlay, TOTAL, &total);
}

static nanos lapse_time(const struct fed_item *item)
{
	const struct tenure *publisher = item->publisher;
	bool is_held =
		publisher && !publisher->is_released && (publisher->holds_all || item->is_streamed);

	return is_held ? publisher->lapses_at : NEVER;
}

static nanos forget_time(const struct oracle *oracle)
{
	const struct fed_item *item = &oracle->items[FORGETTABLE];

	return item->exists && item->value == NOT_A_NUMBER ? item->nan_since + FORGET_AFTER : NEVER;
}

nanos oracle_deadline(const struct oracle *oracle)
{
	nanos deadline = forget_time(oracle);

	for (int i = 0; i < FED_ITEMS; i++)
		deadline = MIN(deadline, lapse_time(&oracle->items[i]));
	return deadline;
}

void oracle_advance(struct oracle *oracle, nanos end)
{
	for (nanos time; (time = oracle_deadline(oracle)) <= end;) {
		for (int i = 0; i < FED_ITEMS; i++) {
			if (lapse_time(&oracle->items[i]) != time)
				continue;
			set_value(oracle, i, NOT_A_NUMBER, time);
			oracle->items[i].publisher = NULL;
			oracle->lapses++;
		}
		oracle_end_instant(oracle);
		if (forget_time(oracle) == time) {
			oracle_delete(oracle, FORGETTABLE, oracle->items[FORGETTABLE].changed_at);
			oracle->forgotten++;
		}
		oracle_end_instant(oracle);
	}
}
