#include "repository/copy.h"

#include "core/forwarding/feed.h"
#include "core/spread.h"
#include "core/value/tuple.h"
#include "repository/report.h"

static void report_if_settled(struct copy *copy)
{
	if (!copy->owes_settled || (copy->current && copy->current->provider != copy->assigned))
		return;
	copy->owes_settled = false;
	repository_tell_source(
		repository_of(copy->item.membership),
		&(struct message){MESSAGE_SETTLED, .settled = {copy->item.name, copy->assignment}});
}

void copy_forget_early(struct copy *copy)
{
	if (copy->early)
		value_clear(&copy->early->value);
	g_clear_pointer(&copy->early, g_free);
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

bool copy_follow_supply(struct copy *copy, const struct reading *reading, const struct update *news)
{
	const struct supply *supply = copy->current;
	struct item *item = &copy->item;

	if (supply->sequence < item->reading.sequence) {
		wait_for_provider(copy);
		return false;
	}
	bool is_new = reading && reading->sequence > item->reading.sequence;

	/* A dependent that was not told of the doubt may have lacked this value since it began. */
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
	return is_new;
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
		report_need(copy);
}

static bool refresh_supply(struct supply *supply)
{
	if (supply_is_lost(supply))
		lose_supply(supply);
	else if (!supply_refresh(supply))
		return false;
	else if (supply == supply->copy->current)
		copy_follow_supply(supply->copy, NULL, &(struct update){0});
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

void copy_complete_move(struct copy *copy)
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
