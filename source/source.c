#include "core/clients/match.h"
#include "core/node_setup.h"
#include "query/query.h"
#include "source/absence.h"
#include "source/creations.h"
#include "source/deletions.h"
#include "source/derived.h"
#include "source/directory.h"
#include "source/doubt.h"
#include "source/expiry.h"
#include "source/hold.h"
#include "source/journal/hooks.h"
#include "source/members.h"
#include "source/ownership.h"
#include "source/published.h"
#include "source/receive.h"
#include "source/succession.h"

static struct item *make_item(struct membership *membership, struct span name, GError **error)
{
	struct source_item *owner = source_item_obtain(source_of(membership), name, error);

	if (!owner)
		return NULL;
	struct item *item = source_item_follow(owner);

	if (!name_is_expression(name) || derived_start(owner, error))
		return item;
	source_item_unfollow(owner);
	return NULL;
}

static void tidy_item(struct item *item)
{
	struct followed_item *followed = followed_item_of(item);

	if (item_is_in_demand(item) || item->tagging_state || followed->planned || followed->input)
		return;
	if (followed->query)
		queries_remove(source_of(item->membership)->queries, followed->query);
	source_item_unfollow(followed->owner);
}

/*
 * Replicas do not agree on the sequences of results and of absent items, and a replica that starts
 * from its store numbers every item afresh. A dependent of an earlier leader could take such a
 * sequence for an old one, so the item gets a new sequence from this epoch.
 */
static void feed_asked(struct item *item, G_GNUC_UNUSED fixed radius, uint64_t floor)
{
	struct source *source = source_of(item->membership);
	uint64_t sequence = item->reading.sequence;

	if (sequence < source->first_sequence &&
	    (sequence < floor || !source_item_of(item)->is_published))
		source_item_restamp(source_item_of(item), ++source->sequence, item->reading.time);
}

static bool is_deleted(const struct item *item)
{
	return item->reading.value.kind == VALUE_ABSENT;
}

static bool take_match(void *owner, struct source_item *item)
{
	struct watch *watch = owner;
	bool is_first = search_is_scanning(watch->search);

	if (watch_admits_match(watch, source_item_name(item), is_first))
		watch_match(watch, source_item_follow(item), is_first);
	return true;
}

static void start_watch(struct membership *membership, struct watch *watch)
{
	watch->search = search_start(source_of(membership)->directory, watch->channel->text,
	                             take_match, NULL, watch);
}

static bool has_all_matches(G_GNUC_UNUSED const struct membership *membership,
                            const struct watch *watch)
{
	return !search_is_scanning(watch->search);
}

static void stop_watch(G_GNUC_UNUSED struct membership *membership, struct watch *watch)
{
	g_clear_pointer(&watch->search, search_end);
}

static void time_passed(struct membership *membership, G_GNUC_UNUSED bool stalled)
{
	if (!source_of(membership)->started_at)
		source_of(membership)->started_at = membership->node->since_1970;
	layout_set_time(source_of(membership)->layout, membership->node->now);
}

static nanos deadline(const struct membership *membership)
{
	const struct source *source = source_of(membership);
	nanos soonest = layout_deadline(source->layout);

	soonest = nanos_earlier(soonest, directory_deadline(source->directory));
	if (source->journal)
		soonest = nanos_earlier(soonest, journal_deadline(source->journal));
	soonest = nanos_earlier(soonest, source->awaits_members_until);
	if (source->is_passive)
		return soonest;
	if (!job_is_waiting(&source->expiring))
		soonest = nanos_earlier(soonest, expiry_deadline(source));
	soonest = nanos_earlier(soonest, holders_deadline(source));
	return nanos_earlier(soonest, derived_deadline(source));
}

static bool expire_some(struct job *job)
{
	struct source *source = OWNER_OF(job, struct source, expiring);
	struct work *work = &source->node->work;

	while (!source->is_passive && expiry_deadline(source) <= source->node->now) {
		if (!work_remains(work) || queries_are_behind(source->queries))
			return false;
		struct source_item *item = expiry_take_due(source);

		if (item && item->expiry->awaits_forgetting)
			source_forget(item);
		else if (item)
			published_lapse(item);
		work_charge(work, item ? 2 * WORK_STEP : WORK_STEP / 2);
	}
	return true;
}

static void make_timed_changes(struct source *source)
{
	if (derived_deadline(source) <= source->node->now)
		queries_advance(source->queries, source->node->since_1970);
	holders_run_timers(source);
	if (expiry_deadline(source) <= source->node->now)
		job_start(&source->node->work, &source->expiring, expire_some);
}

static void run_timers(struct membership *membership)
{
	struct source *source = source_of(membership);

	if (!source->is_passive)
		make_timed_changes(source);
	if (source->journal)
		journal_run_timers(source->journal);
	if (directory_deadline(source->directory) <= membership->node->now)
		directory_retry_searches(source->directory);
	succession_run_timers(source);
	if (layout_deadline(source->layout) <= membership->node->now)
		layout_run_timers(source->layout);
}

static void clear(struct membership *membership)
{
	struct source *source = source_of(membership);

	members_clear(source);
	g_free(source->name);
	directory_free(source->directory);
	queries_free(source->queries);
	g_clear_pointer(&source->withheld, g_hash_table_unref);
	g_string_free(source->settings, TRUE);
	g_ptr_array_unref(source->defined_names);
	g_hash_table_unref(source->definitions);
	expiry_free(source->expiry);
	holds_free(source->holds);
	creations_free(source->creations);
	deletions_free(source->deletions);
	g_clear_pointer(&source->journal, journal_free);
	source_free_items(source);
}

/* Returns false if the caller must subscribe instead, as for a definition that may be behind. */
static bool peek_item(const struct membership *membership, struct span name,
                      struct reading *reading)
{
	const struct source *source = source_of(membership);
	const struct source_item *item = source_item_find(source, name);

	if (source->is_doubted || (item ? item->is_defined : !name_check(name, NULL)))
		return false;
	*reading =
		item ? source_item_reading(item) : (struct reading){.sequence = source->sequence};
	return true;
}

static const struct membership_kind source_kind = {
	.item_size = sizeof(struct followed_item),
	.sees_repeats = true,
	.make_item = make_item,
	.visit_some = source_visit_some,
	.peek_item = peek_item,
	.refresh_item = doubt_refresh,
	.tidy_item = tidy_item,
	.feed_asked = feed_asked,
	.start_watch = start_watch,
	.stop_watch = stop_watch,
	.has_all_matches = has_all_matches,
	.is_deleted = is_deleted,
	.receive = source_receive,
	.peer_lost = members_lose,
	.peer_cut_off = absence_begin,
	.time_passed = time_passed,
	.tick = members_tick,
	.overloaded = members_overloaded,
	.deadline = deadline,
	.run_timers = run_timers,
	.clear = clear,
};

struct source *source_new(struct node *node, const struct source_options *options)
{
	struct source *source = g_new0(struct source, 1);

	source->node = node;
	node_add_membership(source->node, &source->membership, &source_kind);
	source->membership.name = source->name =
		g_strdup(options->name ? options->name : DEFAULT_SOURCE_NAME);
	node_enter_overlay(&source->membership,
	                   &(struct welcome){MEMBER_SOURCE, options->epoch,
	                                     .source_tags = options->tagging == TAGGING_SOURCE});
	source->membership.is_ready = true;
	source->sequence = SEQUENCE_ABSENT;
	source->directory = directory_new(source->node);
	source->queries = derived_queries_new(source);
	source->defined_names = g_ptr_array_new_with_free_func(g_free);
	source->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	source->settings = g_string_new(NULL);
	source->expiry = expiry_new();
	source->holds = holds_new(options->only_explicit_holds);
	source->creations = creations_new();
	source->deletions = deletions_new();
	source->history = options->epoch;
	members_init(source, options);
	return source;
}

struct membership *source_membership(struct source *source)
{
	return &source->membership;
}
