#include "repository/copy.h"

#include "core/clients/audience.h"
#include "core/forwarding/feed.h"
#include "core/protocol/update_codec.h"
#include "core/spread.h"
#include "core/value/difference.h"
#include "repository/need.h"

/* After so many, the host gets a chance to end the turn. */
enum { DELIVERIES_IN_A_RUN = 4096 };

static void report_if_settled(struct copy *copy)
{
	if (!copy->owes_settled || (copy->current && copy->current->provider != copy->assigned))
		return;
	copy->owes_settled = false;
	repository_tell_source(
		repository_of(copy->item.membership),
		&(struct message){MESSAGE_SETTLED, .settled = {copy->item.name, copy->assignment}});
}

static void free_reading(struct reading *reading)
{
	value_clear(&reading->value);
	g_free(reading);
}

void copy_forget_early(struct copy *copy)
{
	g_clear_pointer(&copy->early, free_reading);
}

static void end_next_supply(struct copy *copy)
{
	g_clear_pointer(&copy->next, supply_free);
	copy_forget_early(copy);
}

static void end_current_supply(struct copy *copy, nanos since)
{
	g_clear_pointer(&copy->current, supply_free);
	item_set_unbounded(&copy->item, since);
	copy->item.withholds_doubt = false;
	item_spread(&copy->item);
}

static void lose_supply(struct supply *supply)
{
	struct copy *copy = supply->copy;

	if (supply == copy->next)
		end_next_supply(copy);
	else
		end_current_supply(copy, supply->provider->lost_since);
	report_if_settled(copy);
}

static void tell_policy_of_asking(struct copy *copy, fixed radius)
{
	const struct policy *policy = &copy->item.membership->policy;

	if (policy->tagger)
		policy->tagger->asking(&copy->item, radius);
}

static void stop_supplies(struct copy *copy)
{
	end_next_supply(copy);
	if (copy->current)
		end_current_supply(copy, copy->item.node->now);
	tell_policy_of_asking(copy, UNBOUNDED);
}

static void keep_asking(struct copy *copy, struct supply *supply)
{
	bool lacks_floor = copy->floor > MAX(supply->floor, copy->item.reading.sequence);

	if (supply->asked == copy->need && !lacks_floor)
		return;
	supply_ask(supply);
	if (supply == copy->current && supply->bound > copy->item.bound) {
		item_set_bound(&copy->item, supply->bound);
		item_spread(&copy->item);
	}
}

static void seek_assigned(struct copy *copy)
{
	tell_policy_of_asking(copy, copy->need);
	if (copy->next && copy->next->provider != copy->assigned)
		end_next_supply(copy);
	bool has_supply =
		copy->next || (copy->current && copy->current->provider == copy->assigned);

	if (!has_supply && provider_connect(copy->assigned)) {
		copy->next = supply_new(copy, copy->assigned);
		supply_ask(copy->next);
	}
	if (copy->next)
		keep_asking(copy, copy->next);
	if (copy->current)
		keep_asking(copy, copy->current);
}

void copy_arrange_supply(struct copy *copy)
{
	if (copy->assigned && copy->need != UNBOUNDED)
		seek_assigned(copy);
	else
		stop_supplies(copy);
	report_if_settled(copy);
}

static void set_assigned(struct copy *copy, struct provider *provider)
{
	if (copy->assigned) {
		copy->assigned->assigned_count--;
		provider_tidy_later(copy->assigned);
	}
	copy->assigned = provider;
	if (provider)
		provider->assigned_count++;
	else
		item_tidy_later(&copy->item);
}

void copy_assign(struct copy *copy, struct provider *provider, const struct assign *assignment)
{
	struct supply *supply = copy->next ? copy->next : copy->current;
	bool only_terms_change =
		supply && supply->provider == provider && copy->assigned == provider;

	copy->owes_settled |= !provider || (copy->assigned && copy->assigned != provider);
	copy->assignment = assignment->number;
	if (assignment->terms.early < copy->terms.early)
		item_tidy_later(&copy->item);
	copy->terms = assignment->terms;
	copy->need = MIN(copy->need, terms_narrow(&copy->terms, copy->own_need));
	set_assigned(copy, provider);
	if (only_terms_change)
		supply_ask(supply);
	copy_arrange_supply(copy);
}

static void unassign(struct copy *copy)
{
	tell_policy_of_asking(copy, UNBOUNDED);
	set_assigned(copy, NULL);
}

static void tell_policy_of_adopting(struct copy *copy, bool is_untagged)
{
	const struct policy *policy = &copy->item.membership->policy;
	const struct supply *supply = copy->current;

	if (policy->tagger)
		policy->tagger->adopted(&copy->item,
		                        &(struct supply_status){supply->first_request,
		                                                supply->request, supply->asked,
		                                                supply->is_confirmed},
		                        is_untagged);
}

/* The provider's value is older than the copy's, so its bound says nothing until it catches up. */
static void wait_for_provider(struct copy *copy)
{
	if (copy->current->floor < copy->item.reading.sequence)
		supply_ask(copy->current);
	item_set_unbounded(&copy->item, copy->item.node->now);
	copy->item.withholds_doubt = false;
	item_spread(&copy->item);
}

static void adopt_bound(struct item *item, const struct supply *supply)
{
	item->withholds_doubt = supply->provider->is_doubted &&
	                        supply->provider->repository->refresh.withholds_doubts &&
	                        (item->bound != UNBOUNDED || item->withholds_doubt);
	if (supply->provider->is_doubted)
		item_set_unbounded(item, supply->provider->doubted_since);
	else if (supply->bound == UNBOUNDED)
		item_set_unbounded(item, supply->unbounded_since);
	else if (supply->bound != item->bound)
		item_set_bound(item, supply->bound);
}

static inline void follow_value(struct copy *copy, enum value_kind before)
{
	if (copy_is_deleted(&copy->item))
		item_tidy_later(&copy->item);
	if (copy->tightest_percent != UNBOUNDED)
		need_follow_value(copy, before);
}

/* Adopts and spreads what the current supply says. `reading` is its latest, if that is news. */
static void follow_supply(struct copy *copy, const struct reading *reading,
                          const struct update *news)
{
	const struct supply *supply = copy->current;
	struct item *item = &copy->item;

	if (supply->sequence < item->reading.sequence) {
		wait_for_provider(copy);
		return;
	}
	bool is_new = reading && reading->sequence > item->reading.sequence;
	enum value_kind before = item->reading.value.kind;
	/* A dependent that was not told of the doubt may have missed a value for so long. */
	nanos withheld = item->withholds_doubt ? item_news_lag(item) : 0;

	if (is_new)
		item_set_reading(item, &reading->value, reading->sequence, reading->time);
	adopt_bound(item, supply);
	tell_policy_of_adopting(copy, is_new && !news->tag);
	item->lag = news->bound == UNBOUNDED ? 0 : MIN(MAX(news->lag, withheld), item->node->now);
	item->tag = news->tag;
	if (is_new)
		item_spread_update(item);
	else
		item_spread(item);
	item->lag = 0;
	item->tag = 0;
	if (is_new)
		follow_value(copy, before);
}

/* Assignments, floors and matches belong to one membership, which may outlast a leader. */
static void enter_era(struct copy *copy, const struct repository *repository)
{
	if (copy->era < repository->sequences_began)
		copy->item.reading.sequence = SEQUENCE_NONE;
	if (copy->era < repository->membership_began) {
		copy->floor = copy->matched = SEQUENCE_NONE;
		if (copy->assigned)
			unassign(copy);
	}
	copy->era = repository->era;
	copy->assignment = 0;
	copy->owes_kept = copy->assigned;
	if ((copy->owes_kept || copy->own_need != UNBOUNDED) &&
	    repository->membership.identity != MEMBER_NONE)
		need_report(copy);
}

static bool refresh_supply(struct supply *supply)
{
	if (supply_is_lost(supply))
		lose_supply(supply);
	else if (!supply_refresh(supply))
		return false;
	else if (supply == supply->copy->current)
		follow_supply(supply->copy, NULL, &(struct update){0});
	return true;
}

bool copy_refresh(struct copy *copy)
{
	const struct repository *repository = repository_of(copy->item.membership);
	bool is_outdated = copy->era != repository->era;

	/* A later membership, or leader, knows nothing of the move. */
	copy->owes_settled &= !is_outdated;
	bool has_changed = copy->next && refresh_supply(copy->next);

	has_changed |= copy->current && refresh_supply(copy->current);
	if (is_outdated)
		enter_era(copy, repository);
	return has_changed || is_outdated;
}

static void complete_move(struct copy *copy)
{
	struct node_stats *stats = &copy->item.node->stats;

	if (copy->current) {
		stats->moves++;
		supply_free(copy->current);
	} else if (copy->item.reading.sequence != SEQUENCE_NONE) {
		stats->repairs++;
	}
	copy->current = g_steal_pointer(&copy->next);
	copy->current->provider->has_fed = true;
	report_if_settled(copy);
}

/*
 * No provider sends samples while a copy has no supply, or its link is broken. So the error that
 * the repair reveals is taken to have lasted for half of the gap, which ends when the copy goes
 * NaN.
 */
static void sample_gap(struct item *item, const struct reading *repair)
{
	nanos gap = MIN(item->node->now - item->unbounded_since, item->node->stale_after);
	struct error_sample sample = {
		.error = difference_of(&repair->value, &item->reading.value),
		.seconds = (float)nanos_to_seconds(gap / 3 * 2),
	};

	if (item->reading.value.kind != VALUE_ABSENT && gap > 0)
		item_spread_error_sample(item, &sample);
}

static void receive_from_next(struct copy *copy, const struct reading *reading,
                              const struct update *news)
{
	if (reading) {
		copy_forget_early(copy);
		copy->early = g_memdup2(reading, sizeof(*reading));
		value_keep(&copy->early->value);
	}
	if (!copy->next->is_confirmed)
		return;
	if (!copy->current && copy->early)
		sample_gap(&copy->item, copy->early);
	complete_move(copy);
	struct reading *latest = g_steal_pointer(&copy->early);

	follow_supply(copy, latest, news);
	g_clear_pointer(&latest, free_reading);
}

G_GNUC_NO_INLINE static void receive_any(struct supply *supply, const struct message *message)
{
	const struct update *news = &message->update;
	const struct reading *reading = message->kind == MESSAGE_UPDATE ? &news->reading : NULL;
	struct copy *copy = supply->copy;

	if (!supply_take(supply, message))
		return;
	if (supply->provider->is_catching_up && supply == copy->current && reading)
		sample_gap(&copy->item, reading);
	if (supply == copy->next)
		receive_from_next(copy, reading, news);
	else
		follow_supply(copy, reading, news);
}

static bool provider_is_steady(const struct provider *provider)
{
	return !provider->is_doubted && !provider->is_catching_up &&
	       !provider->repository->membership.policy.tagger;
}

/* Whether it is a newer value on the same terms as the last, as nearly every update is. */
static inline bool is_steady(const struct supply *supply, const struct message *message)
{
	const struct update *news = &message->update;
	const struct item *item = &supply->copy->item;

	return message->kind == MESSAGE_UPDATE && supply == supply->copy->current &&
	       supply->is_confirmed && news->request == supply->request &&
	       news->bound == supply->bound && news->bound == item->bound &&
	       news->reading.sequence > item->reading.sequence && !news->tag &&
	       !item->withholds_doubt && item->bound != UNBOUNDED;
}

static inline void receive_steadily(struct supply *supply, const struct update *news)
{
	const struct reading *reading = &news->reading;
	struct copy *copy = supply->copy;
	struct item *item = &copy->item;
	enum value_kind before = item->reading.value.kind;

	supply->sequence = reading->sequence;
	item_set_reading(item, &reading->value, reading->sequence, reading->time);
	item->lag = MIN(news->lag, item->node->now);
	item_spread_update(item);
	item->lag = 0;
	follow_value(copy, before);
}

void copy_receive(struct supply *supply, const struct message *message)
{
	copy_keep_fresh(supply->copy);
	if (provider_is_steady(supply->provider) && is_steady(supply, message))
		receive_steadily(supply, &message->update);
	else
		receive_any(supply, message);
}

static inline struct supply *supply_for(const struct provider *provider, const struct message *news)
{
	const GPtrArray *slots = provider->slots;

	return news->update.slot < slots->len ? slots->pdata[news->update.slot] : NULL;
}

/* Each pass follows the pointers in what the one before has asked for. */
G_ALWAYS_INLINE static inline void prefetch_copies(const struct provider *provider,
                                                   const struct message *news, size_t count)
{
	const struct supply *supplies[NEWS_RUN_LENGTH];
	size_t found = 0;

	for (; found < MIN(count, NEWS_RUN_LENGTH) &&
	       (supplies[found] = supply_for(provider, &news[found]));
	     found++)
		prefetch_bytes(supplies[found], sizeof(struct supply));
	for (size_t i = 0; i < found; i++)
		prefetch_bytes(supplies[i]->copy, offsetof(struct copy, next));
	for (size_t i = 0; i < found; i++) {
		const struct item *item = &supplies[i]->copy->item;

		if (item->feeds)
			feed_prefetch(item->feeds);
		if (item->audience.count > 0)
			audience_prefetch(&item->audience);
	}
}

size_t copies_receive_steady(const struct provider *provider, const struct message *news,
                             size_t count, const bool *is_throttled)
{
	const struct load *load = &provider->repository->node->stats.load;
	uint64_t enough = load->deliveries + DELIVERIES_IN_A_RUN;
	size_t taken = 0;

	if (!provider_is_steady(provider) || provider->repository->refresh.is_walking)
		return 0;
	prefetch_copies(provider, news, count);
	for (; taken < count && !*is_throttled && load->deliveries < enough; taken++) {
		struct supply *supply = supply_for(provider, &news[taken]);

		if (!supply || !is_steady(supply, &news[taken]))
			break;
		receive_steadily(supply, &news[taken].update);
	}
	return taken;
}

void copy_take_error_sample(const struct supply *supply, const struct error_sample *sample)
{
	struct item *item = &supply->copy->item;
	/* The copies of a link that is so far behind are NaN, and are counted as that. */
	bool is_stale = item->node->now - supply->provider->vouched_at > item->node->stale_after;

	if (supply == supply->copy->current && !is_stale && !supply->provider->is_catching_up)
		item_spread_error_sample(item, sample);
}
