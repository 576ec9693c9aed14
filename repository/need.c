#include "repository/need.h"

#include "core/clients/subscription.h"
#include "core/forwarding/sender.h"

/*
 * Needs between nodes are absolute, so a percentage becomes a share of the radius that it has at
 * the present value. The rest is room for the value to fall before the need must be renewed.
 */
enum {
	SIXTEENTHS_ASKED = 14,
	SIXTEENTHS_TOO_LOOSE = 15,
	SIXTEENTHS_TOO_TIGHT = 11,
	SIXTEENTHS_IN_A_FALL = 4
};

bool need_init(struct item *item, GError **error)
{
	struct copy *copy = (struct copy *)item;

	(void)error;
	copy->tightest_absolute = UNBOUNDED;
	copy->tightest_percent = UNBOUNDED;
	copy->own_need = UNBOUNDED;
	copy->need = UNBOUNDED;
	copy->era = repository_of(item->membership)->era;
	return true;
}

static void send_report(struct copy *copy)
{
	/* It may have been kept only for this. */
	if (copy->is_unreported)
		item_tidy_later(&copy->item);
	struct repository *repository = repository_of(copy->item.membership);

	need_cancel_report(copy);
	if (copy->owes_kept && copy->assigned)
		repository_tell_source(
			repository,
			&(struct message){MESSAGE_KEPT,
		                          .kept = {copy->item.name, .provider = copy->assigned->id,
		                                   .terms = copy->terms}});
	copy->owes_kept = false;
	repository_tell_source(
		repository,
		&(struct message){MESSAGE_NEED,
	                          .need = {copy->item.name, copy->own_need, !copy->has_reader}});
}

static bool has_way_to_source(const struct repository *repository)
{
	return !repository->source->link || !link_is_busy(repository->source->link);
}

void need_report(struct copy *copy)
{
	struct repository *repository = repository_of(copy->item.membership);

	if (has_way_to_source(repository)) {
		send_report(copy);
	} else if (!copy->is_unreported) {
		copy->is_unreported = true;
		TAILQ_INSERT_TAIL(&repository->unreported, copy, unreported_entry);
	}
}

static bool restate_some(struct job *job)
{
	struct repository *repository = OWNER_OF(job, struct repository, restating);
	struct work *work = &repository->node->work;
	g_autoptr(GPtrArray) some = g_ptr_array_new();

	while (table_step(&repository->membership.items, &repository->restated, some)) {
		for (guint i = 0; i < some->len; i++) {
			struct copy *copy = some->pdata[i];

			if (copy->own_need != UNBOUNDED && !copy->assigned)
				need_report(copy);
		}
		work_charge(work, some->len * WORK_STEP);
		if (!work_remains(work))
			return false;
	}
	return true;
}

void need_restate_unmet(struct repository *repository)
{
	repository->restated = (struct table_walk){0};
	job_defer(&repository->node->work, &repository->restating, restate_some);
}

void need_cancel_report(struct copy *copy)
{
	if (copy->is_unreported)
		TAILQ_REMOVE(&repository_of(copy->item.membership)->unreported, copy,
		             unreported_entry);
	copy->is_unreported = false;
}

static bool can_send_all_kept(const struct repository *repository)
{
	return repository->owes_all_kept && !repository->refresh.is_walking &&
	       TAILQ_EMPTY(&repository->unreported);
}

nanos need_report_deadline(const struct repository *repository)
{
	if (can_send_all_kept(repository))
		return repository->node->now;
	return TAILQ_EMPTY(&repository->unreported) ? NEVER : repository->reports_at;
}

void need_send_reports(struct repository *repository)
{
	while (!TAILQ_EMPTY(&repository->unreported) && has_way_to_source(repository))
		send_report(TAILQ_FIRST(&repository->unreported));
	repository->reports_at = repository->node->now + MILLISECOND;
	if (!can_send_all_kept(repository))
		return;
	repository->owes_all_kept = false;
	repository_tell_source(repository, &(struct message){.kind = MESSAGE_ALL_KEPT});
}

static void set_need(struct copy *copy, fixed own_need, fixed need)
{
	copy->need = MIN(need, terms_narrow(&copy->terms, own_need));
	if (own_need != copy->own_need) {
		copy->own_need = own_need;
		need_report(copy);
	}
	copy_arrange_supply(copy);
}

/* 0 while there is no value to take a percentage of. */
static fixed percent_sixteenth(const struct copy *copy)
{
	struct tolerance tolerance = {copy->tightest_percent, true};

	return tolerance_radius(&tolerance, &copy->item.reading.value) >> 4;
}

static fixed clients_need(const struct copy *copy, int sixteenths)
{
	if (copy->tightest_percent == UNBOUNDED)
		return copy->tightest_absolute;
	fixed for_percent = percent_sixteenth(copy) * sixteenths;

	return MIN(copy->tightest_absolute, for_percent);
}

/* Notes a client's tolerance. Returns whether it is the tightest absolute or percent one. */
static bool count_in(struct copy *copy, const struct tolerance *tolerance)
{
	fixed *tightest =
		tolerance->is_percent ? &copy->tightest_percent : &copy->tightest_absolute;
	fixed amount =
		tolerance->is_percent ? tolerance->amount : tolerance_radius(tolerance, NULL);

	if (amount > *tightest)
		return false;
	*tightest = amount;
	return true;
}

static void tighten_for_clients(struct copy *copy, int sixteenths)
{
	fixed own_need = clients_need(copy, sixteenths);

	if (own_need < copy->own_need)
		set_need(copy, own_need, copy->need);
}

static void set_has_reader(struct copy *copy, bool has_reader)
{
	bool is_news = has_reader != copy->has_reader && copy->own_need != UNBOUNDED;

	copy->has_reader = has_reader;
	if (is_news)
		need_report(copy);
}

void need_add_subscription(struct item *item, const struct channel *channel)
{
	struct copy *copy = (struct copy *)item;
	bool is_cut_off = !item->membership->is_ready && copy->own_need != UNBOUNDED;

	/* A first client's wait for a value starts now, however long the item has lain unused. */
	if (item->audience.count == 0 && !copy->current && !is_cut_off)
		item->unbounded_since = item->node->now;
	set_has_reader(copy, copy->has_reader || !channel->is_part);
	if (!count_in(copy, &channel->tolerance))
		return;
	copy->is_in_use = true;
	tighten_for_clients(copy, SIXTEENTHS_ASKED);
}

void need_add_feed(struct item *item, fixed radius, uint64_t floor)
{
	struct copy *copy = (struct copy *)item;

	copy_keep_fresh(copy);
	copy->floor = MAX(copy->floor, floor);
	set_need(copy, copy->own_need, MIN(copy->need, radius));
}

static void recount_clients(struct copy *copy)
{
	const struct audience *audience = &copy->item.audience;
	bool has_reader = false;

	copy->tightest_absolute = UNBOUNDED;
	copy->tightest_percent = UNBOUNDED;
	for (uint32_t i = 0; i < audience->count; i++) {
		const struct channel *channel = audience->subscriptions[i]->channel;

		count_in(copy, &channel->tolerance);
		has_reader |= !channel->is_part;
	}
	if (audience->count > 0)
		set_has_reader(copy, has_reader);
}

static void relax(struct copy *copy)
{
	fixed dependents_need = UNBOUNDED;

	copy->floor = SEQUENCE_NONE;
	for (const struct feed *feed = copy->item.feeds; feed; feed = feed->next) {
		dependents_need = MIN(dependents_need, feed->asked.radius);
		copy->floor = MAX(copy->floor, feed->asked.floor);
	}
	set_need(copy, clients_need(copy, SIXTEENTHS_ASKED), dependents_need);
}

void need_tidy(struct item *item)
{
	struct copy *copy = (struct copy *)item;

	copy_keep_fresh(copy);
	/* A client that keeps coming back, as one that polls with GET does, counts as staying. */
	if (!copy->is_in_use)
		recount_clients(copy);
	relax(copy);
	if (copy->is_in_use) {
		copy->is_in_use = false;
		item_tidy_later(item);
	} else if (!item_is_in_demand(item) && !copy->assigned && !copy->is_unreported) {
		item_destroy(item);
	}
}

void need_follow_value(struct copy *copy, enum value_kind before)
{
	if (!value_kind_has_size(copy->item.reading.value.kind))
		return;
	fixed sixteenth = percent_sixteenth(copy);
	/* The value is falling so fast that the last renewal has not yet been answered. */
	bool is_in_a_fall = copy->item.bound > copy->own_need;

	if (!value_kind_has_size(before))
		relax(copy);
	else if (copy->own_need > sixteenth * SIXTEENTHS_TOO_LOOSE)
		tighten_for_clients(copy, is_in_a_fall ? SIXTEENTHS_IN_A_FALL : SIXTEENTHS_ASKED);
	else if (copy->own_need < MIN(sixteenth * SIXTEENTHS_TOO_TIGHT, copy->tightest_absolute))
		item_tidy_later(&copy->item);
}
