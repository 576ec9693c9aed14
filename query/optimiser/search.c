/* Dreyfus and Wagner's dynamic programme for Steiner trees, over subsets of the inputs. */
#include "query/optimiser/search.h"

#include <math.h>

/* Bit i stands for input i. */
typedef unsigned input_set;

enum { DESTINATION }; /* the first place */

/* The cheapest ways found so far to have a set of inputs, as one value, at one place. */
struct choice {
	double made_cost; /* combined there, from `half` and the rest */
	input_set half;
	double cost; /* combined there, sent from `origin`, or sent by the node of `reused` */
	unsigned origin;
	const struct advertisement *reused;
};

struct search {
	struct query_plan *plan;
	const struct cluster *cluster;
	struct plan_step inputs[SEARCH_MAX_INPUTS];
	unsigned input_count;
	GPtrArray *places; /* of struct cluster */
	double *distances; /* the cube roots of the delays between places */
	struct choice *choices;
};

static const struct cluster *place_at(const struct search *search, unsigned place)
{
	return search->places->pdata[place];
}

static struct choice *choice_at(const struct search *search, input_set set, unsigned place)
{
	return &search->choices[set * search->places->len + place];
}

static part_set parts_of(const struct search *search, input_set set)
{
	part_set parts = 0;

	for (; set; set &= set - 1)
		parts |= search->inputs[__builtin_ctz(set)].parts;
	return parts;
}

static void list_inputs(struct search *search, const struct plan_step *step)
{
	const struct query_plan *plan = search->plan;

	for (unsigned i = 0; i < plan->step_count; i++)
		if (parts_are_within(plan->steps[i].parts, step->parts) &&
		    query_plan_consumer(plan, &plan->steps[i]) == step) {
			g_assert(search->input_count < SEARCH_MAX_INPUTS);
			search->inputs[search->input_count++] = plan->steps[i];
		}
}

static void add_place(struct search *search, const struct cluster *place)
{
	if (!g_ptr_array_find(search->places, place, NULL))
		g_ptr_array_add(search->places, (gpointer)place);
}

/* The node itself, or the child of the searched cluster that stands for it. */
static const struct cluster *place_of(const struct search *search, member_id node)
{
	const struct cluster *single = hierarchy_find(search->plan->hierarchy, node);

	if (search->plan->request->is_as_published)
		for (const struct cluster *around = single; around; around = around->parent)
			if (around->parent == search->cluster)
				return around;
	return single;
}

/*
 * In the paper, the only places are the cluster's children. But a link's cost rises so steeply from
 * 0 that the best place is most often at one end of it, so the inputs' own nodes are places too. So
 * is the step's present node, which keeps a search from making the plan worse.
 */
static void list_places(struct search *search, const struct plan_step *step)
{
	search->places = g_ptr_array_new();
	add_place(search, place_of(search, query_plan_destination(search->plan, step)));
	if (!search->plan->request->is_as_published) {
		add_place(search, place_of(search, step->node));
		for (unsigned i = 0; i < search->input_count; i++)
			add_place(search, place_of(search, search->inputs[i].node));
	}
	for (guint i = 0; i < search->cluster->children->len; i++)
		add_place(search, search->cluster->children->pdata[i]);
}

static void measure_places(struct search *search)
{
	const struct hierarchy *hierarchy = search->plan->hierarchy;
	size_t count = search->places->len;

	search->distances = g_new0(double, (count * count));
	for (unsigned a = 0; a < count; a++)
		for (unsigned b = 0; b < a; b++)
			search->distances[a * count + b] = search->distances[b * count + a] =
				cbrt(hierarchy_delay(hierarchy, place_at(search, a)->coordinator,
			                             place_at(search, b)->coordinator));
}

static bool may_group(const struct search *search, part_set parts)
{
	const struct plan_request *request = search->plan->request;

	return !request->may_group || request->may_group(request->context, parts);
}

static bool may_feed(const struct search *search, part_set parts, member_id provider,
                     unsigned place)
{
	const struct plan_request *request = search->plan->request;
	member_id dependent = place_at(search, place)->coordinator;

	if (parts == request_all_parts(request) && request->reader_is_delegate &&
	    !request_may_relay(request, provider))
		return false;
	return !request->may_feed || provider == dependent ||
	       request->may_feed(request->context, provider, dependent);
}

static double link_cost(const struct search *search, part_set parts, member_id from, unsigned place)
{
	const struct plan_request *request = search->plan->request;
	double delay = hierarchy_delay(search->plan->hierarchy, place_of(search, from)->coordinator,
	                               place_at(search, place)->coordinator);

	if (request->shared && parts_count(parts) == 1 &&
	    place_at(search, place)->coordinator == request->reader)
		delay *= 1 - request->shared[__builtin_ctzll(parts)];
	return cbrt(delay * request_variance(request, parts));
}

static bool may_reach(const struct search *search, const struct plan_step *input, unsigned place)
{
	/* A single part can reach any node, as the layout of its source finds it a way. */
	if (parts_count(input->parts) == 1 || input->node == place_at(search, place)->coordinator)
		return true;
	return may_group(search, input->parts) &&
	       may_feed(search, input->parts, input->node, place);
}

static void price_input(struct search *search, unsigned index)
{
	const struct plan_step *input = &search->inputs[index];

	for (unsigned place = 0; place < search->places->len; place++)
		choice_at(search, 1U << index, place)->cost =
			may_reach(search, input, place)
				? link_cost(search, input->parts, input->node, place)
				: INFINITY;
}

static void try_halves(struct search *search, input_set set, unsigned place)
{
	struct choice *choice = choice_at(search, set, place);

	for (input_set half = (set - 1) & set; half > (set ^ half); half = (half - 1) & set) {
		double cost = choice_at(search, half, place)->cost +
		              choice_at(search, set ^ half, place)->cost;

		search->plan->considered++;
		if (cost < choice->made_cost || !choice->half)
			*choice = (struct choice){cost, half, cost, .origin = place};
	}
}

static double cost_to_reader(const struct query_plan *plan, part_set parts, member_id from)
{
	return cbrt(hierarchy_delay(plan->hierarchy, from, plan->request->reader) *
	            request_variance(plan->request, parts));
}

/*
 * The cost of the plain plan, which sends the running result and each other part straight to the
 * reader.
 */
static double plain_cost_with(const struct query_plan *plan, const struct advertisement *running)
{
	const struct plan_request *request = plan->request;
	double cost = running->cost + cost_to_reader(plan, running->parts, running->node);

	for (unsigned i = 0; i < request->part_count; i++)
		if (!(running->parts >> i & 1))
			cost += cost_to_reader(plan, (part_set)1 << i, request->parts[i].source);
	return cost;
}

/*
 * A running result still takes its share of the radius, but its present traffic is free. This
 * returns the result's cost less that saving, as it would be in the plain plan.
 */
static double cost_of_reuse(const struct query_plan *plan, const struct advertisement *running)
{
	double total = plain_cost_with(plan, running);
	double share = running->cost / total;
	double looseness = fmax(running->radius / (plan->request->radius * share), 1);

	return running->cost - total * (1 - cbrt(1 - share / (looseness * looseness)));
}

static void try_reuse(struct search *search, input_set set, const struct advertisement *running)
{
	double cost_there = cost_of_reuse(search->plan, running);

	search->plan->considered += search->places->len;
	for (unsigned place = 0; place < search->places->len; place++) {
		struct choice *choice = choice_at(search, set, place);
		double cost = cost_there + link_cost(search, running->parts, running->node, place);

		if (cost < choice->cost && may_feed(search, running->parts, running->node, place)) {
			choice->cost = cost;
			choice->reused = running;
		}
	}
}

static void try_sending(struct search *search, input_set set, unsigned place, double deviation)
{
	struct choice *choice = choice_at(search, set, place);
	unsigned count = search->places->len;

	search->plan->considered += count - 1;
	for (unsigned origin = 0; origin < count; origin++) {
		double cost = choice_at(search, set, origin)->made_cost +
		              deviation * search->distances[place * count + origin];

		if (cost < choice->cost && may_feed(search, parts_of(search, set),
		                                    place_at(search, origin)->coordinator, place)) {
			choice->cost = cost;
			choice->origin = origin;
		}
	}
}

static void price_group(struct search *search, input_set set, bool is_whole)
{
	const struct plan_request *request = search->plan->request;
	part_set parts = parts_of(search, set);
	double deviation = cbrt(request_variance(request, parts));

	for (unsigned place = 0; place < search->places->len; place++)
		try_halves(search, set, place);
	if (!may_group(search, parts))
		return;
	for (unsigned place = 0; place < (is_whole ? 1 : search->places->len); place++)
		try_sending(search, set, place, deviation);
	for (unsigned i = 0; i < request->advertisement_count; i++) {
		const struct advertisement *running = &request->advertisements[i];

		/* A coordinator knows its own cluster's advertisements. No node feeds itself. */
		if (running->parts == parts && running->node != request->reader &&
		    hierarchy_has(search->plan->hierarchy, search->cluster, running->node))
			try_reuse(search, set, running);
	}
}

/*
 * Puts the chosen steps into the plan. Groups that meet in one place make a single step, whose
 * inputs are grouped again by the search one level down.
 */
static void adopt_choice(const struct search *search, input_set set, unsigned place, bool is_whole)
{
	const struct choice *choice = choice_at(search, set, place);
	part_set parts = parts_of(search, set);

	if (parts_count(set) == 1)
		return;
	if (choice->reused) {
		query_plan_put(search->plan, (struct plan_step){parts, choice->reused->node,
		                                                .reused = choice->reused});
		return;
	}
	const struct cluster *origin = place_at(search, choice->origin);
	input_set half = choice_at(search, set, choice->origin)->half;

	if (is_whole || choice->origin != place)
		query_plan_put(search->plan,
		               (struct plan_step){parts, origin->coordinator,
		                                  .cluster = origin->children ? origin : NULL});
	adopt_choice(search, half, choice->origin, false);
	adopt_choice(search, set ^ half, choice->origin, false);
}

void search_cluster(struct query_plan *plan, const struct plan_step *step)
{
	struct search search = {.plan = plan, .cluster = step->cluster};

	list_inputs(&search, step);
	list_places(&search, step);
	measure_places(&search);
	input_set whole = (1U << search.input_count) - 1;

	search.choices = g_new0(struct choice, (size_t)(whole + 1) * search.places->len);
	for (input_set set = 1; set <= whole; set++)
		if (parts_count(set) == 1)
			price_input(&search, (unsigned)__builtin_ctz(set));
		else
			price_group(&search, set, set == whole);
	adopt_choice(&search, whole, DESTINATION, true);
	g_free(search.choices);
	g_free(search.distances);
	g_ptr_array_unref(search.places);
}
