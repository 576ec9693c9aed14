#include "source/directory.h"

#include "common/span_table.h"
#include "core/value/pattern.h"

/* A slice tries so many names. A match counts as many, since it leads to far more work. */
enum { SLICE = 65536, MATCH_COST = 64 };

#define RETRY_DELAY MILLISECOND

/* The searches whose patterns start with the same plain bytes. */
struct prefix_group {
	struct span prefix;
	LIST_HEAD(, search) searches;
};

struct search {
	struct directory *directory;
	struct pattern *pattern;
	search_taker *take;
	void *owner;
	struct prefix_group *group;
	LIST_ENTRY(search) in_group;

	bool is_behind;
	guint next; /* while it is behind: the first item that it has not seen */
	TAILQ_ENTRY(search) among_behind;
};

struct directory {
	const struct node *node;
	GPtrArray *items; /* with NULL in the place of each that was removed */
	guint gaps;
	GHashTable *groups;
	unsigned groups_by_length[NAME_MAX_LENGTH + 1];
	TAILQ_HEAD(, search) behind;
	unsigned behind_count;
	nanos runs_at;
};

struct directory *directory_new(const struct node *node)
{
	struct directory *directory = g_new0(struct directory, 1);

	directory->node = node;
	directory->items = g_ptr_array_new();
	directory->groups = span_table_new(g_free);
	TAILQ_INIT(&directory->behind);
	return directory;
}

void directory_free(struct directory *directory)
{
	g_ptr_array_unref(directory->items);
	g_hash_table_unref(directory->groups);
	g_free(directory);
}

/* The counts only save lookups, so prefixes that are too long can share the last count. */
static unsigned *groups_of_length(struct directory *directory, size_t length)
{
	return &directory->groups_by_length[MIN(length, NAME_MAX_LENGTH)];
}

static void fall_behind(struct search *search, guint next)
{
	search->is_behind = true;
	search->next = next;
	TAILQ_INSERT_TAIL(&search->directory->behind, search, among_behind);
	search->directory->behind_count++;
}

static void leave_behind(struct search *search)
{
	search->is_behind = false;
	TAILQ_REMOVE(&search->directory->behind, search, among_behind);
	search->directory->behind_count--;
}

void directory_add(struct directory *directory, struct source_item *item)
{
	struct span name = source_item_name(item);
	struct search *search;

	item->place = directory->items->len;
	g_ptr_array_add(directory->items, item);
	for (struct span prefix = {name.bytes, 0}; prefix.length <= name.length; prefix.length++) {
		const struct prefix_group *group =
			*groups_of_length(directory, prefix.length)
				? g_hash_table_lookup(directory->groups, &prefix)
				: NULL;

		if (!group)
			continue;
		LIST_FOREACH(search, &group->searches, in_group)
			if (!search->is_behind && pattern_matches(search->pattern, name) &&
			    !search->take(search->owner, item))
				fall_behind(search, directory->items->len - 1);
	}
}

static void close_gaps(struct directory *directory)
{
	GPtrArray *items = directory->items;
	guint *new_places = g_new(guint, items->len);
	struct search *search;

	directory->items = g_ptr_array_sized_new(items->len - directory->gaps);
	directory->gaps = 0;
	for (guint i = 0; i < items->len; i++) {
		struct source_item *item = items->pdata[i];

		new_places[i] = directory->items->len;
		if (!item)
			continue;
		item->place = new_places[i];
		g_ptr_array_add(directory->items, item);
	}
	TAILQ_FOREACH(search, &directory->behind, among_behind)
		search->next = search->next < items->len ? new_places[search->next]
		                                         : directory->items->len;
	g_free(new_places);
	g_ptr_array_unref(items);
}

void directory_remove(struct directory *directory, const struct source_item *item)
{
	directory->items->pdata[item->place] = NULL;
	if (++directory->gaps > directory->items->len / 2)
		close_gaps(directory);
}

static struct prefix_group *group_for(struct directory *directory, struct span prefix)
{
	struct prefix_group *group = g_hash_table_lookup(directory->groups, &prefix);

	if (group)
		return group;
	group = span_table_entry_new(sizeof(*group), prefix);
	g_hash_table_add(directory->groups, group);
	++*groups_of_length(directory, prefix.length);
	return group;
}

struct search *search_start(struct directory *directory, struct span channel, search_taker *take,
                            void *owner)
{
	struct span text = channel;
	struct tolerance tolerance;
	struct pattern *pattern = NULL;

	if (tolerance_split(channel.bytes, channel.length, &text.length, &tolerance, NULL))
		pattern = pattern_new(text, NULL);
	if (!pattern)
		return NULL;
	struct search *search = g_new(struct search, 1);

	*search = (struct search){.directory = directory,
	                          .pattern = pattern,
	                          .take = take,
	                          .owner = owner,
	                          .group = group_for(directory, pattern_prefix(text))};
	LIST_INSERT_HEAD(&search->group->searches, search, in_group);
	if (directory->items->len > 0)
		fall_behind(search, 0);
	directory->runs_at = directory->node->now;
	return search;
}

void search_end(struct search *search)
{
	struct prefix_group *group = search->group;

	if (search->is_behind)
		leave_behind(search);
	LIST_REMOVE(search, in_group);
	if (LIST_EMPTY(&group->searches)) {
		--*groups_of_length(search->directory, group->prefix.length);
		g_hash_table_remove(search->directory->groups, group);
	}
	pattern_free(search->pattern);
	g_free(search);
}

nanos directory_deadline(const struct directory *directory)
{
	return directory->behind_count > 0 ? directory->runs_at : NEVER;
}

/* Returns what is left of the budget. */
static int catch_up(struct search *search, int budget)
{
	const GPtrArray *items = search->directory->items;
	guint next = search->next;

	for (; next < items->len && budget > 0; next++, budget--) {
		struct source_item *item = items->pdata[next];

		if (!item || !pattern_matches(search->pattern, source_item_name(item)))
			continue;
		if (!search->take(search->owner, item))
			break;
		budget -= MATCH_COST;
	}
	leave_behind(search);
	if (next < items->len)
		fall_behind(search, next);
	return budget;
}

/* Searches take turns, so that a long one does not delay a short one. */
void directory_run_searches(struct directory *directory)
{
	int budget = SLICE;

	for (unsigned turns = directory->behind_count; turns > 0 && budget > 0; turns--)
		budget = catch_up(TAILQ_FIRST(&directory->behind), budget);
	directory->runs_at = directory->node->now + (budget > 0 ? RETRY_DELAY : 1);
}
