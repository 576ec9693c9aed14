#include "source/expiry.h"

#include "core/value/pattern.h"

enum { MAX_RULES = UINT16_MAX };

struct rule {
	struct pattern *pattern;
	nanos duration;
};

struct expiry {
	GArray *expiry_rules;
	GArray *forget_rules;
	/* Publishing only moves an item's `due_at`. Its timer catches up when it goes off. */
	struct heap timers;
};

static void clear_rule(gpointer rule)
{
	pattern_free(((struct rule *)rule)->pattern);
}

static GArray *rules_new(void)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct rule));

	g_array_set_clear_func(rules, clear_rule);
	return rules;
}

struct expiry *expiry_new(void)
{
	struct expiry *expiry = g_new(struct expiry, 1);

	*expiry = (struct expiry){.expiry_rules = rules_new(), .forget_rules = rules_new()};
	return expiry;
}

void expiry_free(struct expiry *expiry)
{
	g_array_unref(expiry->expiry_rules);
	g_array_unref(expiry->forget_rules);
	heap_clear(&expiry->timers);
	g_free(expiry);
}

static bool add_rule(GArray *rules, struct span pattern, nanos duration, GError **error)
{
	if (rules->len == MAX_RULES)
		return error_set(error, "there are more rules than the limit of %d", MAX_RULES);
	struct rule rule = {pattern_new(pattern, error), duration};

	if (rule.pattern)
		g_array_append_val(rules, rule);
	return rule.pattern;
}

bool source_expire_after(struct source *source, struct span pattern, nanos silence, GError **error)
{
	return add_rule(source->expiry->expiry_rules, pattern, silence, error);
}

bool source_forget_after(struct source *source, struct span pattern, nanos duration, GError **error)
{
	return add_rule(source->expiry->forget_rules, pattern, duration, error);
}

/* Rules are numbered from 1, and 0 stands for none. */
static uint16_t first_match(const GArray *rules, struct span name)
{
	for (guint i = 0; i < rules->len; i++)
		if (pattern_matches(g_array_index(rules, struct rule, i).pattern, name))
			return (uint16_t)(i + 1);
	return 0;
}

static nanos duration_of(const GArray *rules, uint16_t number)
{
	return number ? g_array_index(rules, struct rule, number - 1).duration : NEVER;
}

static struct expiry *expiry_of(const struct source_item *item)
{
	return source_of(item->item.membership)->expiry;
}

void expiry_choose_rules(struct source_item *item)
{
	item->expiry_rule = first_match(expiry_of(item)->expiry_rules, item->item.name);
	item->forget_rule = first_match(expiry_of(item)->forget_rules, item->item.name);
}

bool expiry_is_due(const struct source_item *item, nanos age)
{
	return age >= duration_of(expiry_of(item)->expiry_rules, item->expiry_rule);
}

static void set_timer(struct source_item *item)
{
	heap_set(&expiry_of(item)->timers, &item->timer, (struct heap_key){.rank = item->due_at});
}

void expiry_schedule(struct source_item *item, nanos age)
{
	const struct expiry *expiry = expiry_of(item);
	bool is_nan = !value_is_number(&item->item.reading.value);
	bool is_set = heap_entry_is_set(&item->timer);
	nanos duration = is_nan ? duration_of(expiry->forget_rules, item->forget_rule)
	                        : duration_of(expiry->expiry_rules, item->expiry_rule);
	nanos before = item->due_at;

	if (duration == NEVER) {
		expiry_cancel(item);
	} else if (!(is_nan && is_set && item->awaits_forgetting)) {
		item->awaits_forgetting = is_nan;
		item->due_at = item->item.node->now - age + duration;
		if (!is_set || item->due_at < before)
			set_timer(item);
	}
}

void expiry_cancel(struct source_item *item)
{
	heap_remove(&expiry_of(item)->timers, &item->timer);
}

nanos expiry_deadline(const struct source *source)
{
	return heap_lowest_rank(&source->expiry->timers);
}

struct source_item *expiry_take_due(struct source *source)
{
	while (expiry_deadline(source) <= source->node->now) {
		struct source_item *item =
			OWNER_OF(heap_at(&source->expiry->timers, 0), struct source_item, timer);

		if (item->due_at <= source->node->now) {
			expiry_cancel(item);
			return item;
		}
		set_timer(item);
	}
	return NULL;
}
