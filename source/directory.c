#include "source/directory.h"

#include "query/pattern_index.h"
#include "source/arrivals.h"

#define RETRY_DELAY MILLISECOND

/* Offering an item to this many searches costs about as much as making it, so is never put off. */
enum { FEW_MATCHES = 4 };

/*
 * A search that is *behind* scans the catalog, and then reads the names that have arrived since it
 * fell behind. A search that has caught up is in the pattern index, and hears of each new item at
 * once.
 */
struct search {
	struct directory *directory;
	struct pattern *pattern;
	search_taker *take;
	search_listener *scanned; /* NULL once it has been called */
	void *owner;
	/* A search that takes repeats must have a new item before that item's second value. */
	bool takes_repeats;

	struct indexed_pattern indexed;
	bool is_behind;
	struct arrival_reader reader;
	struct scan scan;
	struct job job;
	bool is_refused; /* its owner could not take the latest match */
	LIST_ENTRY(search) among_refused;
};

struct directory {
	struct node *node;
	struct catalog catalog;
	struct pattern_index *index;
	struct arrivals arrivals;
	LIST_HEAD(, search) refused;
	nanos retries_at;
};

static struct span name_of(const void *item)
{
	return source_item_name(item);
}

static bool is_gone(const void *item)
{
	return !source_item_is_known(item);
}

struct directory *directory_new(struct node *node)
{
	struct directory *directory = g_new0(struct directory, 1);

	directory->node = node;
	catalog_init(&directory->catalog, name_of);
	directory->catalog.is_gone = is_gone;
	directory->index = pattern_index_new();
	TAILQ_INIT(&directory->arrivals);
	return directory;
}

void directory_free(struct directory *directory)
{
	catalog_clear(&directory->catalog);
	pattern_index_free(directory->index);
	g_free(directory);
}

const struct catalog *directory_catalog(const struct directory *directory)
{
	return &directory->catalog;
}

static bool offer(void *context, void *item)
{
	struct search *search = context;
	struct directory *directory = search->directory;

	work_charge(&directory->node->work, WORK_STEP);
	if (search->take(search->owner, item))
		return true;
	if (LIST_EMPTY(&directory->refused))
		directory->retries_at = directory->node->now + RETRY_DELAY;
	search->is_refused = true;
	LIST_INSERT_HEAD(&directory->refused, search, among_refused);
	return false;
}

/* Returns true once the search has seen every new name. */
static bool read_arrivals(struct search *search)
{
	struct directory *directory = search->directory;
	struct work *work = &directory->node->work;

	for (struct span name;
	     (name = arrivals_peek(&directory->arrivals, &search->reader)).length > 0;
	     arrivals_pass(&search->reader, name)) {
		if (!work_remains(work))
			return false;
		struct source_item *item = pattern_matches(search->pattern, name)
		                                   ? catalog_find(&directory->catalog, name)
		                                   : NULL;

		if (item && !offer(search, item))
			return false;
		work_charge(work, WORK_LOOK);
	}
	return true;
}

static bool catch_up(struct job *job)
{
	struct search *search = OWNER_OF(job, struct search, job);
	struct directory *directory = search->directory;

	scan_run(&search->scan, &directory->catalog, &directory->node->work, offer, search);
	if (search->scan.is_done && search->scanned) {
		search->scanned(search->owner);
		search->scanned = NULL;
	}
	if (!search->scan.is_done || !read_arrivals(search))
		return search->is_refused;
	search->is_behind = false;
	arrivals_close(&directory->arrivals, &search->reader);
	pattern_index_add(directory->index, &search->indexed, search->pattern);
	return true;
}

static void fall_behind(struct search *search)
{
	struct directory *directory = search->directory;

	search->is_behind = true;
	arrivals_open(&directory->arrivals, &search->reader);
	if (!search->is_refused)
		job_defer(&directory->node->work, &search->job, catch_up);
}

void directory_add(struct directory *directory, struct source_item *item)
{
	struct work *work = &directory->node->work;
	struct pattern_matches matches = pattern_index_match(directory->index, name_of(item));

	if (!item->is_listed)
		catalog_add(&directory->catalog, item);
	item->is_listed = true;
	work_charge(work, matches.work);
	for (size_t i = 0; i < matches.count; i++) {
		struct search *search = OWNER_OF(matches.entries[i], struct search, indexed);
		bool is_put_off = matches.count > FEW_MATCHES && !work_remains(work) &&
		                  !search->takes_repeats;

		if (is_put_off || !offer(search, item)) {
			pattern_index_remove(&search->indexed);
			fall_behind(search);
		}
	}
	arrivals_add(&directory->arrivals, name_of(item));
}

void directory_remove(struct directory *directory, const struct source_item *item)
{
	if (!item->is_listed)
		return;
	catalog_remove(&directory->catalog, item);
	work_charge(&directory->node->work, WORK_STEP);
}

struct search *search_start(struct directory *directory, struct span channel, search_taker *take,
                            search_listener *scanned, void *owner)
{
	struct span text = channel;
	struct tolerance tolerance;
	struct pattern *pattern = NULL;

	if (tolerance_split(channel.bytes, channel.length, &text.length, &tolerance, NULL))
		pattern = pattern_new(text, NULL);
	if (!pattern)
		return NULL;
	struct search *search = g_new(struct search, 1);

	*search = (struct search){
		.directory = directory,
		.pattern = pattern,
		.take = take,
		.scanned = scanned,
		.owner = owner,
		.takes_repeats = tolerance_asks_for_repeats(channel.bytes, channel.length),
	};
	work_charge(&directory->node->work, PATTERN_WORK);
	scan_init(&search->scan, pattern);
	fall_behind(search);
	if (sorted_list_is_empty(&directory->catalog.items))
		job_finish(&directory->node->work, &search->job);
	return search;
}

static void forget_refusal(struct search *search)
{
	search->is_refused = false;
	LIST_REMOVE(search, among_refused);
}

void search_end(struct search *search)
{
	job_cancel(&search->directory->node->work, &search->job);
	if (search->is_refused)
		forget_refusal(search);
	if (search->is_behind)
		arrivals_close(&search->directory->arrivals, &search->reader);
	else
		pattern_index_remove(&search->indexed);
	pattern_free(search->pattern);
	g_free(search);
}

bool search_is_scanning(const struct search *search)
{
	return !search->scan.is_done;
}

nanos directory_deadline(const struct directory *directory)
{
	return LIST_EMPTY(&directory->refused) ? NEVER : directory->retries_at;
}

void directory_retry_searches(struct directory *directory)
{
	for (struct search *search; (search = LIST_FIRST(&directory->refused));) {
		forget_refusal(search);
		job_defer(&directory->node->work, &search->job, catch_up);
	}
}
