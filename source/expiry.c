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
	/*
	 * To keep publishing cheap, it only moves `due_at`. A timer that goes off too early is set
	 * again.
	 */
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
	return item->source->expiry;
}

void expiry_choose_rules(struct source_item *item)
{
	struct item_expiry chosen = {
		.item = item,
		.expiry_rule = first_match(expiry_of(item)->expiry_rules, source_item_name(item)),
		.forget_rule = first_match(expiry_of(item)->forget_rules, source_item_name(item)),
	};

	if (chosen.expiry_rule || chosen.forget_rule)
		item->expiry = g_memdup2(&chosen, sizeof(chosen));
}

bool expiry_is_due(const struct source_item *item, nanos age)
{
	return item->expiry &&
	       age >= duration_of(expiry_of(item)->expiry_rules, item->expiry->expiry_rule);
}

static void set_timer(struct item_expiry *own)
{
	heap_set(&expiry_of(own->item)->timers, &own->timer,
	         (struct heap_key){.rank = own->due_at});
}

static void cancel_timer(struct item_expiry *own)
{
	heap_remove(&expiry_of(own->item)->timers, &own->timer);
}

void expiry_schedule(struct source_item *item, nanos age)
{
	const struct expiry *expiry = expiry_of(item);
	struct item_expiry *own = item->expiry;
	bool is_nan = source_item_kind(item) <= VALUE_NAN;
	bool is_set = heap_entry_is_set(&own->timer);
	nanos duration = is_nan ? duration_of(expiry->forget_rules, own->forget_rule)
	                        : duration_of(expiry->expiry_rules, own->expiry_rule);
	nanos before = own->due_at;

	if (duration == NEVER) {
		cancel_timer(own);
	} else if (!(is_nan && is_set && own->awaits_forgetting)) {
		own->awaits_forgetting = is_nan;
		own->due_at = item->source->node->now - age + duration;
		if (!is_set || own->due_at < before)
			set_timer(own);
	}
}

void expiry_end(struct source_item *item)
{
	if (item->expiry)
		cancel_timer(item->expiry);
	g_clear_pointer(&item->expiry, g_free);
}

nanos expiry_deadline(const struct source *source)
{
	return heap_lowest_rank(&source->expiry->timers);
}

struct source_item *expiry_take_due(struct source *source)
{
	struct item_expiry *own =
		OWNER_OF(heap_at(&source->expiry->timers, 0), struct item_expiry, timer);

	if (own->due_at > source->node->now) {
		set_timer(own);
		return NULL;
	}
	cancel_timer(own);
	return own->item;
}
