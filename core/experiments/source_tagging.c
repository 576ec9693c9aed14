/*
 * Source-based tagging (Shah, Ramamritham and Shenoy, 2002). The source keeps a record of what the
 * repositories of each radius have, and tags each change with the radii that must get it. Providers
 * follow the tags. A repository that may differ from its record asks for a resync.
 */
#include "core/experiments/algorithms.h"
#include "core/experiments/spool.h"
#include "core/forwarding/feed.h"
#include "core/spread.h"

/* At the source. */

struct record {
	fixed radius;
	struct interval tolerated;
	uint64_t sequence;
	unsigned repositories;
};

/* An item's tagging_state. A dependent's is a table from items to a GArray of its radii. */
struct records {
	size_t count;
	struct record at[]; /* in order of radius */
};

static size_t place_of(const struct records *records, fixed radius)
{
	size_t place = 0;

	while (place < records->count && records->at[place].radius < radius)
		place++;
	return place;
}

static void record_current_value(struct record *record, const struct item *item)
{
	record->tolerated = interval_tolerated(&item->reading.value, record->radius);
	record->sequence = item->reading.sequence;
}

static struct record *enrol(struct item *item, fixed radius)
{
	struct records *records =
		item->tagging_state ? item->tagging_state : g_new0(struct records, 1);
	size_t place = place_of(records, radius);

	if (place == records->count || records->at[place].radius != radius) {
		records = g_realloc(records, sizeof(*records) +
		                                     (records->count + 1) * sizeof(struct record));
		memmove(&records->at[place + 1], &records->at[place],
		        (records->count++ - place) * sizeof(struct record));
		records->at[place] = (struct record){.radius = radius};
		record_current_value(&records->at[place], item);
	}
	item->tagging_state = records;
	records->at[place].repositories++;
	return &records->at[place];
}

static void withdraw(struct item *item, fixed radius)
{
	struct records *records = item->tagging_state;
	size_t place = place_of(records, radius);

	if (--records->at[place].repositories == 0)
		memmove(&records->at[place], &records->at[place + 1],
		        (--records->count - place) * sizeof(struct record));
	if (records->count == 0) {
		g_clear_pointer(&item->tagging_state, g_free);
		item_tidy_later(item);
	}
}

static void withdraw_all(gpointer item, gpointer enrolled, G_GNUC_UNUSED gpointer unused)
{
	GArray *radii = enrolled;

	for (guint i = 0; i < radii->len; i++)
		withdraw(item, g_array_index(radii, fixed, i));
	g_array_set_size(radii, 0);
}

/* Every radius under the tag gets the value, whether or not it needs it, so each records it. */
static fixed record_under(struct item *item, fixed tag)
{
	struct records *records = item->tagging_state;

	for (size_t i = 0; i < records->count && records->at[i].radius < tag; i++)
		record_current_value(&records->at[i], item);
	return tag;
}

static fixed choose_tag(struct item *item)
{
	const struct records *records = item->tagging_state;

	for (size_t i = records->count; i-- > 0;) {
		item->node->stats.checks++;
		if (!interval_contains(records->at[i].tolerated, item->possible))
			return record_under(item, records->at[i].radius + 1);
	}
	return 0;
}

static void spread_under(struct item *item, fixed tag)
{
	item->tag = record_under(item, tag);
	item_spread(item);
	item->tag = 0;
}

/* The lost update may have been tagged for any radius, so all get the value again. */
static void news_lost(struct item *item)
{
	if (item->tagging_state)
		spread_under(item, UNBOUNDED);
}

static void take_resync(struct dependent *dependent, struct item *item, const struct resync *resync)
{
	if (!dependent->tagging_state)
		dependent->tagging_state =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	GArray *radii = g_hash_table_lookup(dependent->tagging_state, item);

	if (!radii) {
		radii = g_array_new(FALSE, FALSE, sizeof(fixed));
		g_hash_table_insert(dependent->tagging_state, item, radii);
	}
	/*
	 * A former radius stays on record until the provider has met the new request, since the
	 * provider follows that radius's tags until then.
	 */
	if (resync->sequence != SEQUENCE_NONE || resync->radius == UNBOUNDED)
		withdraw_all(item, radii, NULL);
	if (resync->radius == UNBOUNDED) {
		g_hash_table_remove(dependent->tagging_state, item);
		return;
	}
	g_array_append_val(radii, resync->radius);

	const struct record *record = enrol(item, resync->radius);
	uint64_t current = item->reading.sequence;
	bool is_in_line = resync->sequence == current && record->sequence == current;

	if (resync->sequence == SEQUENCE_NONE || (is_in_line && !resync->dependents_missed_tags))
		return;
	spread_under(item, resync->dependents_missed_tags ? UNBOUNDED : resync->radius + 1);
}

static void forget_dependent(struct dependent *dependent)
{
	g_hash_table_foreach(dependent->tagging_state, withdraw_all, NULL);
	g_hash_table_unref(dependent->tagging_state);
}

/* At any provider. */

static bool needs_value(const struct feed *feed)
{
	const struct item *item = feed->item;
	/* Tags may have been missed during a doubt, so the value decides whether that can end. */
	bool follows_tags = feed->told.is_confirmed && feed->told.bound != UNBOUNDED &&
	                    item->bound <= feed->asked.radius;

	if (feed->asked.radius < item->tag)
		return true;
	return (!follows_tags || feed_lacks_floor(feed)) && feed_needs_value(feed, item->possible);
}

/* At a repository. */

/* An item's tagging_state, while the source has a record for the repository. */
struct enrolment {
	fixed radius;
	struct supply_status supply; /* as it last was */
	bool is_off_record;
	bool dependents_missed_tags;
};

static void tell_source(const struct item *item, struct resync resync)
{
	struct link *source = item->membership->source;

	resync.item = item->name;
	if (source)
		link_send(source, &(struct message){MESSAGE_RESYNC, .resync = resync});
}

/* The source is told first, so that it is tagging by the time that the provider answers. */
static void asking(struct item *item, fixed radius)
{
	struct enrolment *enrolment = item->tagging_state;

	if (radius == (enrolment ? enrolment->radius : UNBOUNDED))
		return;
	if (!enrolment)
		enrolment = item->tagging_state = g_new0(struct enrolment, 1);
	enrolment->radius = radius;
	if (radius == UNBOUNDED)
		g_clear_pointer(&item->tagging_state, g_free);
	tell_source(item, (struct resync){.radius = radius});
}

static bool has_started_feed(const struct item *item)
{
	for (const struct feed *feed = item->feeds; feed; feed = feed->next)
		if (feed->told.is_started)
			return true;
	return false;
}

static void adopted(struct item *item, const struct supply_status *supply, bool is_untagged)
{
	struct enrolment *enrolment = item->tagging_state;

	if (!enrolment)
		return;
	if (supply->first_request != enrolment->supply.first_request)
		enrolment->dependents_missed_tags |= has_started_feed(item);
	enrolment->is_off_record |= is_untagged || !enrolment->supply.is_confirmed ||
	                            supply->request != enrolment->supply.request;
	enrolment->supply = *supply;
	if (!enrolment->is_off_record || !supply->is_confirmed)
		return;
	tell_source(item,
	            (struct resync){.radius = supply->asked,
	                            .sequence = item->reading.sequence,
	                            .dependents_missed_tags = enrolment->dependents_missed_tags});
	enrolment->is_off_record = false;
	enrolment->dependents_missed_tags = false;
}

void use_source_tagging(struct policy *policy)
{
	static const struct tagger tagger = {
		.tag = choose_tag,
		.take_resync = take_resync,
		.forget_dependent = forget_dependent,
		.news_lost = news_lost,
		.asking = asking,
		.adopted = adopted,
	};

	policy->tagger = &tagger;
	policy->needs_value = needs_value;
	/* A repository must have exactly what is on its record. */
	policy->without_top_ups = true;
	/* While only one of the source and a provider knows of a need, tags are silently wrong. */
	policy->hurries_requests = true;
	if (!policy->spool)
		policy->spool = &spool_of_larger_tags;
}
