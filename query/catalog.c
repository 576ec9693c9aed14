#include "query/catalog.h"

/* The items lie anywhere in memory, so reading a name mostly misses the cache. */
enum { WORK_TO_TRY_A_NAME = 2 * WORK_LOOK };

struct key {
	const struct catalog *catalog;
	struct span name;
};

static bool sorts_before(struct span a, struct span b)
{
	int order = memcmp(a.bytes, b.bytes, MIN(a.length, b.length));

	return order ? order < 0 : a.length < b.length;
}

static bool is_before(const void *element, const void *sought)
{
	const struct key *key = sought;

	return sorts_before(key->catalog->name_of(*(void *const *)element), key->name);
}

static struct sorted_place seek(const struct catalog *catalog, struct span name)
{
	return sorted_list_seek(&catalog->items, is_before, &(struct key){catalog, name});
}

static void *item_at(const struct catalog *catalog, struct sorted_place place)
{
	void **element = sorted_list_at(&catalog->items, place);

	return element ? *element : NULL;
}

static bool is_there(const struct catalog *catalog, const void *item)
{
	return item && !(catalog->is_gone && catalog->is_gone(item));
}

void catalog_init(struct catalog *catalog, struct span (*name_of)(const void *item))
{
	*catalog = (struct catalog){SORTED_LIST_OF(void *), name_of, NULL};
}

void catalog_clear(struct catalog *catalog)
{
	sorted_list_clear(&catalog->items);
}

void catalog_add(struct catalog *catalog, void *item)
{
	sorted_list_insert(&catalog->items, seek(catalog, catalog->name_of(item)), &item);
}

void catalog_remove(struct catalog *catalog, const void *item)
{
	sorted_list_remove(&catalog->items, seek(catalog, catalog->name_of(item)));
}

void *catalog_find(const struct catalog *catalog, struct span name)
{
	void *item = item_at(catalog, seek(catalog, name));

	return is_there(catalog, item) && span_equals(catalog->name_of(item), name) ? item : NULL;
}

void catalog_list(const struct catalog *catalog, struct span prefix, GPtrArray *items)
{
	struct sorted_place place = seek(catalog, prefix);

	for (void *item;
	     (item = item_at(catalog, place)) && span_starts_with(catalog->name_of(item), prefix);
	     sorted_list_step(&catalog->items, &place))
		if (is_there(catalog, item))
			g_ptr_array_add(items, item);
}

static void stop_before(struct scan *scan, struct span name)
{
	memcpy(scan->next, name.bytes, name.length);
	scan->length = name.length;
}

void scan_init(struct scan *scan, const struct pattern *pattern)
{
	*scan = (struct scan){.pattern = pattern};
	stop_before(scan, pattern_stem(pattern));
}

bool scan_run(struct scan *scan, const struct catalog *catalog, struct work *work, scan_taker *take,
              void *context)
{
	if (scan->is_done)
		return true;
	struct span prefix = pattern_stem(scan->pattern);
	struct sorted_place place = seek(catalog, (struct span){scan->next, scan->length});

	for (void *item; (item = item_at(catalog, place));) {
		struct span name = catalog->name_of(item);

		if (!span_starts_with(name, prefix))
			break;
		sorted_list_step(&catalog->items, &place);
		__builtin_prefetch(item_at(catalog, place));
		if (!work_remains(work)) {
			stop_before(scan, name);
			return true;
		}
		if (is_there(catalog, item) && pattern_matches(scan->pattern, name) &&
		    !take(context, item)) {
			stop_before(scan, name);
			return false;
		}
		work_charge(work, WORK_TO_TRY_A_NAME + name.length / 32);
	}
	scan->is_done = true;
	return true;
}

bool scan_has_passed(const struct scan *scan, struct span name)
{
	return scan->is_done || sorts_before(name, (struct span){scan->next, scan->length});
}
