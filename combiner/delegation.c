#include "combiner/delegation.h"

#include "combiner/planned_split.h"

#include <math.h>

/*
 * Each request waits for twice as many changes, and twice as long, as the one before, so requests
 * never outweigh the updates.
 */
enum { FIRST_CHANGES = 32, MOST_DOUBLINGS = 7 };

/*
 * A copy keeps a tight bound for some seconds after its need is gone. A request in that time would
 * wrongly count the part as shared.
 */
#define SHORTEST_WAIT (5 * SECOND)

struct delegation {
	struct delegations *all;
	struct combined_item *item;
	uint64_t number;
	struct job review;

	struct membership *planner; /* whose source was last asked, or NULL */
	unsigned patience; /* how many times the wait for the next request has been doubled */
	unsigned setbacks;
	nanos asked_at;
	struct plan_basis basis; /* from when the node last had all the parts */
	GArray *inputs;          /* the struct plan_input that have come in answer */
	part_set answered;

	struct combination *candidate; /* by the latest plan, until it is vouched for */
	double inputs_delay;           /* see basis_delay_of_inputs() */
};

static struct node *node_of(const struct delegation *delegation)
{
	return delegation->item->item.node;
}

static const struct split *present_split(const struct delegation *delegation)
{
	return combination_split(delegation->item->combination);
}

static struct split *plain_split(const struct delegation *delegation)
{
	const struct item *item = &delegation->item->item;

	work_charge(&item->node->work, WORK_STEP * item->name.length);
	return split_new(item->name, &delegation->all->combinations->owners, NULL);
}

static bool can_plan(const struct membership *overlay)
{
	return overlay->identity != MEMBER_SOURCE && overlay->source && overlay->is_ready &&
	       overlay->tagging == TAGGING_REPOSITORY;
}

/*
 * All nodes ask the first source by name, so that a single source knows every advertisement. That
 * source cannot draw on its own overlay, so it asks the second.
 */
static struct membership *choose_planner(const struct node *node)
{
	struct membership *first = NULL;
	struct membership *overlay;

	TAILQ_FOREACH(overlay, &node->memberships, entry)
		if (can_plan(overlay) && (!first || g_strcmp0(overlay->name, first->name) < 0))
			first = overlay;
	return first;
}

static bool is_source(const struct node *node)
{
	const struct membership *membership;

	TAILQ_FOREACH(membership, &node->memberships, entry)
		if (membership->identity == MEMBER_SOURCE)
			return true;
	return false;
}

static void withdraw(const struct delegation *delegation)
{
	if (delegation->planner && delegation->planner->source)
		link_send(delegation->planner->source,
		          &(struct message){MESSAGE_PLAN_REQUEST,
		                            .plan_request.number = delegation->number});
}

static void wait_longer(struct delegation *delegation, unsigned patience)
{
	delegation->patience = MIN(patience, MOST_DOUBLINGS);
	delegation->asked_at = node_of(delegation)->now;
	delegation->item->changes = 0;
}

static void send_request(const struct delegation *delegation, double radius)
{
	const struct plan_basis *basis = &delegation->basis;
	struct link *link = delegation->planner->source;
	struct plan_request_message wish = {.number = delegation->number,
	                                    .key = basis->key,
	                                    .radius = (float)radius,
	                                    .gain = (float)basis->sum_gain,
	                                    .is_source = is_source(node_of(delegation)),
	                                    .is_delegate =
	                                            item_feed_count(&delegation->item->item) > 0};

	for (guint i = 0; i < basis->parts->len; i++)
		link_send(link, &(struct message){MESSAGE_PLAN_PART,
		                                  .plan_part = basis_part_at(basis, i)->news});
	link_send(link, &(struct message){MESSAGE_PLAN_REQUEST, .plan_request = wish});
}

/* The node sees nothing of the parts that it has delegated, so their basis stays as it was. */
static bool renew_basis(struct delegation *delegation)
{
	const struct split *split = present_split(delegation);

	return (split_has_delegate(split) || basis_update(&delegation->basis, split)) &&
	       basis_look_around(&delegation->basis);
}

static void ask(struct delegation *delegation)
{
	struct membership *planner = choose_planner(node_of(delegation));
	double radius = combination_radius(delegation->item->combination);

	delegation->item->changes = 0;
	if (!planner || !(radius > 0 && radius < G_MAXFLOAT) || !renew_basis(delegation))
		return;
	if (planner != delegation->planner)
		withdraw(delegation);
	g_array_set_size(delegation->inputs, 0);
	delegation->answered = 0;
	delegation->planner = planner;
	wait_longer(delegation, delegation->patience + 1);
	send_request(delegation, radius);
}

static bool is_time_to_ask(const struct delegation *delegation)
{
	const struct node *node = node_of(delegation);
	nanos waited = node->now - delegation->asked_at;

	return delegation->item->changes >= (unsigned)FIRST_CHANGES << delegation->patience &&
	       waited >> delegation->patience >= node->stale_after / 2 &&
	       (waited >= SHORTEST_WAIT || delegation->patience == 0);
}

static bool could_rest_on_itself(const struct delegation *delegation,
                                 const struct combination *combination)
{
	node_id delegate = combination ? split_sole_delegate(combination_split(combination)) : 0;

	return delegate && item_feed_count(&delegation->item->item) > 0 &&
	       (is_source(node_of(delegation)) || !basis_has_source(&delegation->basis, delegate));
}

/* A delegate may fail again and again, so each setback puts the next plan further off. */
static void give_up_plan(struct delegation *delegation)
{
	g_clear_pointer(&delegation->candidate, combination_free);
	withdraw(delegation);
	delegation->planner = NULL;
	delegation->inputs_delay = NAN;
	wait_longer(delegation, ++delegation->setbacks);
}

static void take_back(struct delegation *delegation)
{
	give_up_plan(delegation);
	combined_item_restart(delegation->item, delegation->all->combinations,
	                      plain_split(delegation), NULL);
}

static bool is_let_down(const struct delegation *delegation)
{
	return delegation->item->item.bound == UNBOUNDED &&
	       split_doubts_delegate(present_split(delegation));
}

static bool has_ready_candidate(const struct delegation *delegation)
{
	return delegation->candidate && combination_is_ready(delegation->candidate);
}

static void promote_candidate(struct delegation *delegation)
{
	struct combined_item *item = delegation->item;

	combination_free(item->combination);
	item->combination = g_steal_pointer(&delegation->candidate);
	combination_set_need(item->combination, item->need);
	combination_promote(item->combination);
}

/* This is a job of its own, as a combination cannot be freed while it is being computed. */
static bool review(struct job *job)
{
	struct delegation *delegation = OWNER_OF(job, struct delegation, review);

	if (!delegation->item->combination)
		return true;
	if (has_ready_candidate(delegation))
		promote_candidate(delegation);
	else if (is_let_down(delegation))
		take_back(delegation);
	else if (is_time_to_ask(delegation) && delegation->candidate)
		give_up_plan(delegation);
	else if (is_time_to_ask(delegation))
		ask(delegation);
	return true;
}

static struct delegation *delegation_new(struct delegations *all, struct combined_item *item)
{
	struct delegation *delegation = g_new(struct delegation, 1);

	*delegation =
		(struct delegation){all, item, ++all->last_number,
	                            .inputs = g_array_new(FALSE, FALSE, sizeof(struct plan_input)),
	                            .inputs_delay = NAN};
	basis_init(&delegation->basis, all->part_users);
	g_hash_table_insert(all->by_number, &delegation->number, delegation);
	return delegation;
}

void delegation_notice(struct delegations *all, struct combined_item *item)
{
	if (!item->can_be_planned)
		return;
	item->changes++;
	if (!item->delegation && item->changes >= FIRST_CHANGES)
		item->delegation = delegation_new(all, item);
	struct delegation *delegation = item->delegation;

	if (delegation && item->combination &&
	    (has_ready_candidate(delegation) || is_let_down(delegation) ||
	     is_time_to_ask(delegation)))
		job_defer(&item->item.node->work, &delegation->review, review);
}

void delegation_end(struct combined_item *item, bool withdraws)
{
	struct delegation *delegation = g_steal_pointer(&item->delegation);

	item->changes = 0;
	if (!delegation)
		return;
	if (withdraws)
		withdraw(delegation);
	job_cancel(&item->item.node->work, &delegation->review);
	g_hash_table_remove(delegation->all->by_number, &delegation->number);
	g_clear_pointer(&delegation->candidate, combination_free);
	g_array_unref(delegation->inputs);
	basis_clear(&delegation->basis);
	g_free(delegation);
}

static void follow_plan(struct delegation *delegation)
{
	struct combined_item *item = delegation->item;
	g_autoptr(split_type) split = plain_split(delegation);

	if (!split ||
	    !split_follow_plan(split, item->item.name, &delegation->basis, delegation->inputs,
	                       delegation->planner, combination_radius(item->combination)))
		return;
	delegation->inputs_delay = basis_delay_of_inputs(&delegation->basis, delegation->inputs);
	item_tidy_later(&item->item);
	if (split_equals(split, present_split(delegation))) {
		split_copy_prices(present_split(delegation), split);
		return;
	}
	/* The basis is not renewed while parts are delegated, so a wrong guess would last. */
	if (!delegation->basis.is_firm) {
		withdraw(delegation);
		return;
	}
	delegation->candidate = combination_new(delegation->all->combinations, &item->item,
	                                        g_steal_pointer(&split), NULL);
	if (could_rest_on_itself(delegation, delegation->candidate))
		g_clear_pointer(&delegation->candidate, combination_free);
	if (delegation->candidate) {
		combination_make_candidate(delegation->candidate);
		combination_set_need(delegation->candidate, item->need);
	}
}

void delegations_take_input(struct delegations *all, const struct membership *overlay,
                            const struct plan_input *input)
{
	struct delegation *delegation = g_hash_table_lookup(all->by_number, &input->number);

	if (!delegation || overlay != delegation->planner || !delegation->item->combination)
		return;
	part_set missing = first_parts(delegation->basis.parts->len) & ~delegation->answered;

	if (!input->parts || !parts_are_within(input->parts, missing))
		return;
	g_array_append_val(delegation->inputs, *input);
	delegation->answered |= input->parts;
	if (input->parts == missing)
		follow_plan(delegation);
}

void delegation_expect_feed(struct combined_item *item)
{
	struct delegation *delegation = item->delegation;

	if (!delegation)
		return;
	if (could_rest_on_itself(delegation, delegation->candidate))
		g_clear_pointer(&delegation->candidate, combination_free);
	if (could_rest_on_itself(delegation, item->combination))
		take_back(delegation);
}

/* The shares are those of query/optimiser/query_plan.h, or even while there is no plan. */
fixed delegation_radius_for_parts(const struct combined_item *item, const struct feed *feed)
{
	const struct gauge *gauge = &feed->dependent->link->trunk->congestion.gauge;
	double delay = gauge_has_answer(gauge) ? nanos_to_seconds(gauge_round_trip(gauge)) / 2 : 0;
	double inputs = item->delegation ? cbrt(item->delegation->inputs_delay) : NAN;
	double share = isnan(inputs) ? 0.5 : inputs / (inputs + cbrt(delay + LEAST_PLANNED_DELAY));

	return (feed->asked.radius >> 8) * (int)(share * 256);
}

void delegations_init(struct delegations *all, struct combinations *combinations)
{
	*all = (struct delegations){
		combinations, .by_number = g_hash_table_new(g_int64_hash, g_int64_equal),
		.part_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void delegations_clear(struct delegations *all)
{
	g_hash_table_unref(all->by_number);
	g_hash_table_unref(all->part_users);
}
