#include "core/clients/watch.h"

#include "common/span_table.h"
#include "core/protocol/limits.h"
#include "core/value/pattern.h"

/* Each new scope starts a watch's search again, so past this many it keeps every match. */
enum { MOST_SCOPES = 16 };

enum { LEAST_WORTH_SWEEPING = 1024 };

struct watch *watch_new(struct node *node, struct span pattern, GError **error)
{
	if (node->clients->channels[CHANNEL_PATTERN].count >= MAX_PATTERNS) {
		error_set(error, "this node has reached its limit of %d patterns", MAX_PATTERNS);
		return NULL;
	}
	struct pattern *valid = pattern_new(pattern, error);

	work_charge(&node->work, PATTERN_WORK);
	if (!valid)
		return NULL;
	pattern_free(valid);

	struct watch *watch = g_new(struct watch, 1);

	*watch = (struct watch){.node = node, .psubscriptions = g_ptr_array_new()};
	return watch;
}

void watch_free(struct watch *watch)
{
	g_ptr_array_unref(watch->psubscriptions);
	g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	g_clear_error(&watch->refusal);
	g_free(watch);
}

bool watch_has_match(const struct watch *watch, const struct item *item)
{
	return item && table_find(&watch->matches, span_hash(item->name), table_is_same, item);
}

void watch_add_match(struct watch *watch, struct item *item)
{
	table_add(&watch->matches, span_hash(item->name), item);
	item->matches++;
}

void watch_matches_remove(struct table *matches, struct item *item)
{
	table_remove(matches, span_hash(item->name), item);
	item->matches--;
	item_tidy_later(item);
}

void watch_search_again(struct watch *watch)
{
	struct membership *membership;

	TAILQ_FOREACH(membership, &watch->node->memberships, entry) {
		if (!membership->kind->start_watch)
			continue;
		membership->kind->stop_watch(membership, watch);
		membership->kind->start_watch(membership, watch);
	}
}

bool watch_add_scope(struct watch *watch, struct scope *scope)
{
	if (!watch->scopes)
		return false;
	for (guint i = 0; i < watch->scopes->len; i++)
		if (scope_equals(watch->scopes->pdata[i], scope))
			return false;
	if (watch->scopes->len == MOST_SCOPES ||
	    scope_contains(scope, channel_name(watch->channel)))
		g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	else
		g_ptr_array_add(watch->scopes, scope_ref(scope));
	return true;
}

/* Without this, one narrow token could have a repository keep a copy of every item. */
void watch_start_scopes(struct watch *watch, struct scope *scope)
{
	g_clear_pointer(&watch->scopes, g_ptr_array_unref);
	if (scope)
		watch->scopes = g_ptr_array_new_with_free_func((GDestroyNotify)scope_unref);
	watch_add_scope(watch, scope);
}

bool watch_scopes_allow(const struct watch *watch, struct span name)
{
	for (guint i = 0; watch->scopes && i < watch->scopes->len; i++) {
		work_charge(&watch->node->work, scope_work(watch->scopes->pdata[i]));
		if (scope_allows(watch->scopes->pdata[i], name))
			return true;
	}
	return !watch->scopes;
}

static bool is_read_through(const struct item *item, const struct channel *channel)
{
	for (uint32_t index = 0; index < item->audience.count; index++) {
		work_charge(&item->node->work, WORK_LOOK);
		if (item->audience.subscriptions[index]->channel == channel)
			return true;
	}
	return false;
}

static bool sweep_some(struct job *job)
{
	struct watch *watch = OWNER_OF(job, struct watch, sweeping);
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	while (table_step(&watch->matches, &watch->sweep_walk, some)) {
		for (guint i = 0; i < some->len; i++)
			if (!is_read_through(some->pdata[i], watch->channel))
				watch_matches_remove(&watch->matches, some->pdata[i]);
		work_charge(&watch->node->work, some->len * WORK_STEP);
		if (!work_remains(&watch->node->work))
			return false;
	}
	watch_search_again(watch);
	return true;
}

/*
 * A match learns of its item's deletion only through a subscription. So once half of the matches
 * are new, the watch drops those that nobody reads, and finds again the ones that still exist.
 */
void watch_note_later_match(struct watch *watch)
{
	if (!watch->has_unread_matches ||
	    ++watch->later_matches < MAX(watch->matches.count / 2, LEAST_WORTH_SWEEPING))
		return;
	watch->later_matches = 0;
	watch->sweep_walk = (struct table_walk){0};
	job_defer(&watch->node->work, &watch->sweeping, sweep_some);
}

void watch_resume(struct watch *watch)
{
	g_clear_error(&watch->refusal);
	/* Any subscriber that has stayed needs the matches that were passed over. */
	if (watch->psubscriptions->len > 0)
		watch_search_again(watch);
}

void watches_each(struct membership *membership,
                  void (*visit)(struct membership *membership, struct watch *watch))
{
	const struct table *patterns = &membership->node->clients->channels[CHANNEL_PATTERN];
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	for (struct table_walk walk = {0}; table_step(patterns, &walk, some);)
		for (guint i = 0; i < some->len; i++) {
			struct watch *watch = ((struct channel *)some->pdata[i])->watch;

			if (watch->psubscriptions->len > 0)
				visit(membership, watch);
		}
}

void watches_renew(struct membership *membership)
{
	membership->has_stray_matches = false;
	if (!membership->kind->start_watch)
		return;
	watches_each(membership, membership->kind->stop_watch);
	watches_each(membership, membership->kind->start_watch);
}
