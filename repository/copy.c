#include "repository/copy.h"

#include "core/forwarding/feed.h"
#include "repository/need.h"

static void tell_source(struct copy *copy, struct message message)
{
	message.name = copy->item.name;
	repository_tell_source(repository_of(copy->item.node), &message);
}

static void report_if_settled(struct copy *copy)
{
	if (!copy->owes_settled || (copy->current && copy->current->provider != copy->assigned))
		return;
	copy->owes_settled = false;
	tell_source(copy, (struct message){.kind = MESSAGE_SETTLED, .number = copy->assignment});
}

static void end_next_supply(struct copy *copy)
{
	g_clear_pointer(&copy->next, supply_free);
	g_clear_pointer(&copy->early, g_free);
}

static void end_current_supply(struct copy *copy, nanos since)
{
	g_clear_pointer(&copy->current, supply_free);
	item_set_unbounded(&copy->item, since);
	item_spread(&copy->item, 0);
}

void copy_lose_supply(struct supply *supply, nanos since)
{
	struct copy *copy = supply->copy;

	if (supply == copy->next)
		end_next_supply(copy);
	else
		end_current_supply(copy, since);
	report_if_settled(copy);
}

static void stop_supplies(struct copy *copy)
{
	end_next_supply(copy);
	if (copy->current)
		end_current_supply(copy, copy->item.node->now);
	if (copy->is_enrolled)
		tell_source(copy, (struct message){.kind = MESSAGE_RESYNC, .radius = UNBOUNDED});
	copy->is_enrolled = false;
}

static void keep_asking(struct copy *copy, struct supply *supply)
{
	bool lacks_floor = copy->floor > MAX(supply->floor, copy->item.reading.sequence);

	if (supply->asked == copy->need && !lacks_floor)
		return;
	supply_ask(supply);
	if (supply == copy->current && supply->bound > copy->item.bound) {
		item_set_bound(&copy->item, supply->bound);
		item_spread(&copy->item, 0);
	}
}

/* Ahead of asking, so that the source is tagging for the need by the time it is vouched for. */
static void enrol(struct copy *copy)
{
	if (copy->item.node->tagging != TAGGING_SOURCE ||
	    (copy->is_enrolled && copy->enrolled_radius == copy->need))
		return;
	copy->is_enrolled = true;
	copy->enrolled_radius = copy->need;
	tell_source(copy, (struct message){.kind = MESSAGE_RESYNC, .radius = copy->need});
}

static void seek_assigned(struct copy *copy)
{
	enrol(copy);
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
		TAILQ_REMOVE(&copy->assigned->assigned, copy, assigned_entry);
		provider_tidy_later(copy->assigned);
	}
	copy->assigned = provider;
	if (provider)
		TAILQ_INSERT_TAIL(&provider->assigned, copy, assigned_entry);
	else
		item_review_later(&copy->item);
}

void copy_assign(struct copy *copy, struct provider *provider, const struct message *assignment)
{
	struct supply *supply = copy->next ? copy->next : copy->current;
	bool only_terms_change =
		supply && supply->provider == provider && copy->assigned == provider;

	copy->owes_settled |= !provider || (copy->assigned && copy->assigned != provider);
	copy->assignment = assignment->number;
	if (assignment->terms.early < copy->terms.early)
		item_review_later(&copy->item);
	copy->terms = assignment->terms;
	copy->need = MIN(copy->need, terms_narrow(&copy->terms, copy->own_need));
	set_assigned(copy, provider);
	if (only_terms_change)
		supply_ask(supply);
	copy_arrange_supply(copy);
}

void copy_unassign(struct copy *copy)
{
	copy->owes_settled = false;
	copy->is_enrolled = false;
	set_assigned(copy, NULL);
}

/* Under source-based tagging a repository must hold exactly the source's record for its need. */
static void get_back_on_record(struct copy *copy)
{
	if (copy->item.node->tagging != TAGGING_SOURCE || !copy->is_off_record ||
	    !copy->current->is_confirmed)
		return;
	tell_source(copy, (struct message){.kind = MESSAGE_RESYNC,
	                                   .radius = copy->current->asked,
	                                   .tag = copy->has_missed_tags ? UNBOUNDED : 0,
	                                   .reading.sequence = copy->item.reading.sequence});
	copy->is_off_record = false;
	copy->has_missed_tags = false;
}

/* Its value would go backwards, and its bound is not about ours: the provider must catch up. */
static void wait_for_provider(struct copy *copy)
{
	if (copy->current->floor < copy->item.reading.sequence)
		supply_ask(copy->current);
	item_set_unbounded(&copy->item, copy->item.node->now);
	item_spread(&copy->item, 0);
}

static void adopt_bound(struct item *item, const struct supply *supply)
{
	if (supply->provider->is_lagging)
		item_set_unbounded(item, supply->provider->vouched_at);
	else if (supply->bound == UNBOUNDED)
		item_set_unbounded(item, supply->unbounded_since);
	else
		item_set_bound(item, supply->bound);
}

/* Adopts and spreads what the current supply says. `reading` is its latest, if that is news. */
static void follow_supply(struct copy *copy, const struct reading *reading,
                          const struct message *news)
{
	const struct supply *supply = copy->current;
	struct item *item = &copy->item;

	if (supply->sequence < item->reading.sequence) {
		wait_for_provider(copy);
		return;
	}
	bool is_new = reading && reading->sequence > item->reading.sequence;
	bool was_measurable = value_is_measurable(&item->reading.value);

	copy->is_off_record |= is_new && !news->tag;
	if (is_new)
		item_set_reading(item, &reading->value, reading->sequence, reading->time);
	adopt_bound(item, supply);
	get_back_on_record(copy);
	item->lateness = news->radius == UNBOUNDED ? 0 : MIN(news->duration, item->node->now);
	if (is_new)
		item_spread_update(item, news->tag);
	else
		item_spread(item, news->tag);
	item->lateness = 0;
	if (is_new && copy->tightest_percent != UNBOUNDED)
		need_follow_value(copy, was_measurable);
}

void copy_reassess_supply(struct supply *supply)
{
	if (supply == supply->copy->current)
		follow_supply(supply->copy, NULL, &(struct message){0});
}

static bool has_started_feed(const struct item *item)
{
	for (guint i = 0; i < item_feed_count(item); i++)
		if (((const struct feed *)item->feeds->pdata[i])->is_started)
			return true;
	return false;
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
	copy->has_missed_tags |= has_started_feed(&copy->item);
	report_if_settled(copy);
}

static void receive_from_next(struct copy *copy, const struct message *message)
{
	if (!supply_take(copy->next, message))
		return;
	if (message->kind == MESSAGE_UPDATE) {
		g_free(copy->early);
		copy->early = g_memdup2(&message->reading, sizeof(message->reading));
	}
	if (!copy->next->is_confirmed)
		return;
	complete_move(copy);
	copy->is_off_record = true;
	g_autofree struct reading *latest = g_steal_pointer(&copy->early);

	follow_supply(copy, latest, message);
}

static void receive_from_current(struct copy *copy, const struct message *message)
{
	bool was_confirmed = copy->current->is_confirmed;

	if (!supply_take(copy->current, message))
		return;
	copy->is_off_record |= !was_confirmed;
	follow_supply(copy, message->kind == MESSAGE_UPDATE ? &message->reading : NULL, message);
}

void copy_receive(struct copy *copy, const struct provider *from, const struct message *message)
{
	if (copy->next && copy->next->provider == from)
		receive_from_next(copy, message);
	else if (copy->current && copy->current->provider == from)
		receive_from_current(copy, message);
}
