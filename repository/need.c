#include "repository/need.h"

#include "core/clients/subscription.h"
#include "core/forwarding/feed.h"
#include "repository/report.h"

/*
 * Needs between nodes are absolute, so a percentage becomes a share of the radius that it has at
 * the present value. The rest is room for the value to fall before the need must be renewed. These
 * are the share that is asked for, the two past which it is renewed, and the share that is asked
 * for while the value falls faster than renewals are answered.
 */
enum {
	SIXTEENTHS_ASKED = 14,
	SIXTEENTHS_TOO_LOOSE = 15,
	SIXTEENTHS_TOO_TIGHT = 11,
	SIXTEENTHS_IN_A_FALL = 4
};

bool need_init(struct item *item, G_GNUC_UNUSED GError **error)
{
	struct copy *copy = (struct copy *)item;

	copy->tightest_absolute = UNBOUNDED;
	copy->tightest_percent = UNBOUNDED;
	copy->own_need = UNBOUNDED;
	copy->need = UNBOUNDED;
	copy->era = repository_of(item->membership)->era;
	return true;
}

static void set_need(struct copy *copy, fixed own_need, fixed need)
{
	copy->need = MIN(need, terms_narrow(&copy->terms, own_need));
	if (own_need != copy->own_need) {
		copy->own_need = own_need;
		report_need(copy);
	}
	copy_arrange_supply(copy);
}

/* A sixteenth of the radius of the tightest percentage, or 0 while there is no value. */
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
static bool note_tolerance(struct copy *copy, const struct tolerance *tolerance)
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
		report_need(copy);
}

void need_add_subscription(struct item *item, const struct channel *channel)
{
	struct copy *copy = (struct copy *)item;
	bool is_cut_off = !item->membership->is_ready && copy->own_need != UNBOUNDED;

	/* A first client's wait for a value starts now, however long the item has lain unused. */
	if (item->audience.count == 0 && !copy->current && !is_cut_off)
		item->unbounded_since = item->node->now;
	set_has_reader(copy, copy->has_reader || !channel->is_part);
	if (!note_tolerance(copy, &channel->tolerance))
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

		note_tolerance(copy, &channel->tolerance);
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
