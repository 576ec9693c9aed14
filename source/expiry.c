#include "source/expiry.h"

#include "core/value/pattern.h"
#include "query/query.h"

struct expiry_rule {
	struct pattern *pattern;
	nanos silence;
	/* All have the same silence, so the one that was published longest ago is first. */
	TAILQ_HEAD(, source_item) items;
};

static void rule_free(gpointer rule)
{
	pattern_free(((struct expiry_rule *)rule)->pattern);
	g_free(rule);
}

GPtrArray *expiry_rules_new(void)
{
	return g_ptr_array_new_with_free_func(rule_free);
}

bool source_expire_after(struct source *source, struct span pattern, nanos silence, GError **error)
{
	struct pattern *compiled = pattern_new(pattern, error);

	if (!compiled)
		return false;
	struct expiry_rule *rule = g_new(struct expiry_rule, 1);

	rule->pattern = compiled;
	rule->silence = silence;
	TAILQ_INIT(&rule->items);
	g_ptr_array_add(source->expiry_rules, rule);
	return true;
}

void expiry_choose_rule(const struct source *source, struct source_item *item)
{
	for (guint i = 0; i < source->expiry_rules->len && !item->expiry_rule; i++) {
		struct expiry_rule *rule = source->expiry_rules->pdata[i];

		if (pattern_matches(rule->pattern, item->item.name))
			item->expiry_rule = rule;
	}
}

void expiry_renew(struct source_item *item)
{
	struct expiry_rule *rule = item->expiry_rule;

	if (item->expires_at)
		TAILQ_REMOVE(&rule->items, item, expiring);
	item->expires_at = item->item.node->now + rule->silence;
	TAILQ_INSERT_TAIL(&rule->items, item, expiring);
}

static nanos rule_deadline(const struct expiry_rule *rule)
{
	return TAILQ_EMPTY(&rule->items) ? NEVER : TAILQ_FIRST(&rule->items)->expires_at;
}

nanos expiry_deadline(const struct source *source)
{
	nanos deadline = NEVER;

	for (guint i = 0; i < source->expiry_rules->len; i++)
		deadline = MIN(deadline, rule_deadline(source->expiry_rules->pdata[i]));
	return deadline;
}

static void expire(struct source *source, struct source_item *item)
{
	TAILQ_REMOVE(&item->expiry_rule->items, item, expiring);
	item->expires_at = 0;
	source_set_value(item, &value_nan);
	if (item->input)
		queries_expire(source->queries, item->input, source->node.since_1970);
}

void expiry_run(struct source *source)
{
	for (guint i = 0; i < source->expiry_rules->len; i++) {
		struct expiry_rule *rule = source->expiry_rules->pdata[i];

		while (rule_deadline(rule) <= source->node.now)
			expire(source, TAILQ_FIRST(&rule->items));
	}
}
