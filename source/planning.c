#include "source/planning.h"

#include "core/state/memory.h"
#include "query/optimiser/optimiser.h"
#include "source/advertisements.h"
#include "source/delegates.h"
#include "source/probes.h"

#include <math.h>

enum { MEMBERS_PER_TICK = 16, PROBES_PER_TICK = 32, MOST_ADVERTISED_PLANS = 10000 };

/* In seconds. The optimiser needs a finite delay even between nodes that are out of reach. */
#define LONGEST_DELAY 10.0

struct planning {
	enum search_order search;
	struct hierarchy *hierarchy; /* stays empty until the first request */
	struct advertisements *advertisements;
	guint next_to_cluster;
	unsigned probes; /* since the last tick */
};

/* What the source keeps of a member that asks for plans. */
struct plan_asker {
	GArray *parts;     /* of struct plan_part_message, for the request that follows them */
	GHashTable *plans; /* each plan's offers, by the plan's number */
};

/* One request, while it is being answered. */
struct inquiry {
	struct member *member;
	const struct plan_request_message *wish;
	struct plan_part parts[PLAN_MAX_PARTS];
	double shared[PLAN_MAX_PARTS];
	struct query_keys keys;
	part_set terms;
	struct plan_request request;
};

static double delay_between(void *context, member_id a, member_id b)
{
	const struct source *source = context;
	double delay = layout_delay(source->layout, member_find(source, a)->planned,
	                            member_find(source, b)->planned);

	work_charge(&source->node->work, WORK_LOOK);
	return fmin(delay, LONGEST_DELAY) + LEAST_PLANNED_DELAY;
}

static bool may_group(void *context, part_set parts)
{
	const struct inquiry *inquiry = context;

	return parts == request_all_parts(&inquiry->request) ||
	       parts_are_within(parts, inquiry->terms);
}

static bool may_feed(void *context, member_id provider, member_id dependent)
{
	const struct source *source = ((const struct inquiry *)context)->member->source;

	work_charge(&source->node->work, WORK_LOOK);
	return delegate_may_feed(member_find(source, provider), member_find(source, dependent));
}

static void ensure_clustered(struct planning *planning, member_id member)
{
	if (!hierarchy_find(planning->hierarchy, member))
		hierarchy_add(planning->hierarchy, member);
}

/* Returns false if a part's source is not in this overlay. */
static bool read_parts(struct inquiry *inquiry, const GArray *parts)
{
	struct source *source = inquiry->member->source;

	for (guint i = 0; i < parts->len; i++) {
		const struct plan_part_message *part =
			&g_array_index(parts, struct plan_part_message, i);
		const struct member *owner = member_at_node(source, part->source);

		if (!owner)
			return false;
		ensure_clustered(source->planning, owner->id);
		inquiry->parts[i] = (struct plan_part){owner->id, part->variance};
		inquiry->shared[i] = MIN(part->shared, 1);
		inquiry->keys.terms[i] = part->term_key;
		inquiry->terms |= (part_set)(part->term_key != 0) << i;
	}
	ensure_clustered(source->planning, inquiry->member->id);
	return true;
}

/* Each delegate asks for a plan of its own, so the member is told only of its direct inputs. */
static void answer(const struct inquiry *inquiry, const struct query_plan *plan)
{
	const struct source *source = inquiry->member->source;

	for (const struct plan_step *step = plan->steps; step < plan->steps + plan->step_count;
	     step++) {
		if (query_plan_consumer(plan, step))
			continue;
		struct plan_input input = {
			inquiry->wish->number, step->parts, member_find(source, step->node)->node,
			(float)request_delay_of_cost(plan->request, step->parts,
		                                     query_plan_cost(plan, step->parts))};

		link_send(inquiry->member->link,
		          &(struct message){MESSAGE_PLAN_INPUT, .plan_input = input});
	}
}

static void add_offer(const struct inquiry *inquiry, const struct query_plan *plan,
                      struct advertisement advertisement, GPtrArray *offers)
{
	const struct plan_request *request = plan->request;

	advertisement.radius = request->radius * advertisement.cost /
	                       query_plan_cost(plan, request_all_parts(request));
	struct offer *offer = advertise(inquiry->member->source->planning->advertisements, request,
	                                &inquiry->keys, &advertisement);

	if (offer)
		g_ptr_array_add(offers, offer);
}

static GPtrArray *advertise_plan(const struct inquiry *inquiry, const struct query_plan *plan)
{
	GPtrArray *offers = g_ptr_array_new_with_free_func((GDestroyNotify)offer_withdraw);
	part_set all = request_all_parts(plan->request);

	for (const struct plan_step *step = plan->steps; step < plan->steps + plan->step_count;
	     step++) {
		double cost = query_plan_cost(plan, step->parts) - query_plan_link_cost(plan, step);

		if (parts_count(step->parts) > 1 && !step->reused)
			add_offer(inquiry, plan,
			          (struct advertisement){step->parts, step->node, .cost = cost},
			          offers);
	}
	if (query_plan_offers_result(plan))
		add_offer(inquiry, plan,
		          (struct advertisement){all, inquiry->member->id,
		                                 .cost = query_plan_cost(plan, all)},
		          offers);
	return offers;
}

static void measure(struct source *source, member_id a, member_id b)
{
	struct planning *planning = source->planning;

	work_charge(&source->node->work, WORK_LOOK);
	if (planning->probes < PROBES_PER_TICK && hierarchy_find(planning->hierarchy, b))
		planning->probes += probes_try_pair(member_find(source, a), member_find(source, b));
}

/*
 * An estimated delay never makes two nodes look near, so the links that a good plan might use are
 * probed. The member's next request is planned with the measurements.
 */
static void measure_likely_links(struct source *source, const struct plan_request *request)
{
	for (unsigned i = 0; i < request->part_count; i++) {
		measure(source, request->reader, request->parts[i].source);
		for (unsigned other = 0; other < i; other++)
			measure(source, request->parts[i].source, request->parts[other].source);
	}
	for (unsigned i = 0; i < request->advertisement_count; i++)
		measure(source, request->reader, request->advertisements[i].node);
}

static void make_plan(struct inquiry *inquiry, struct plan_asker *asker)
{
	struct source *source = inquiry->member->source;
	struct plan_request *request = &inquiry->request;
	g_autoptr(GArray) found =
		advertisements_for(source->planning->advertisements, request, &inquiry->keys);
	struct query_plan plan;

	request->advertisements = (const struct advertisement *)found->data;
	request->advertisement_count = found->len;
	query_plan_init(&plan, source->planning->hierarchy, request);
	optimise(&plan, source->planning->search);
	work_charge(&source->node->work, WORK_STEP + plan.considered / 16);
	measure_likely_links(source, request);
	answer(inquiry, &plan);
	if (g_hash_table_size(asker->plans) < MOST_ADVERTISED_PLANS)
		g_hash_table_insert(asker->plans,
		                    g_memdup2(&inquiry->wish->number, sizeof(uint64_t)),
		                    advertise_plan(inquiry, &plan));
}

static bool can_answer_now(const struct member *member)
{
	struct node *node = member->source->node;

	return member_is_present(member) && work_remains(&node->work) &&
	       memory_has_room(node, MEMORY_FOR_NEW_WORK, 0, NULL);
}

/* A request that cannot be answered now is dropped, as the member will ask again. */
static void take_request(struct member *member, const struct plan_request_message *wish)
{
	struct plan_asker *asker = member->plan_asker;
	struct inquiry inquiry = {member, wish, .keys = {.whole = wish->key, .gain = wish->gain}};

	inquiry.request = (struct plan_request){
		.reader = member->id,
		.radius = wish->radius,
		.parts = inquiry.parts,
		.part_count = asker->parts->len,
		.shared = inquiry.shared,
		.reader_is_source = wish->is_source,
		.reader_is_delegate = wish->is_delegate,
		.context = &inquiry,
		.may_group = may_group,
		.may_feed = may_feed,
	};
	g_hash_table_remove(asker->plans, &wish->number);
	if (asker->parts->len > 1 && can_answer_now(member) && read_parts(&inquiry, asker->parts) &&
	    request_variance(&inquiry.request, request_all_parts(&inquiry.request)) > 0)
		make_plan(&inquiry, asker);
	g_array_set_size(asker->parts, 0);
}

void planning_init(struct source *source, const struct source_options *options)
{
	unsigned limit = options->cluster_limit ? options->cluster_limit : DEFAULT_CLUSTER_LIMIT;

	source->planning = g_new(struct planning, 1);
	*source->planning = (struct planning){
		.search = options->query_search,
		.hierarchy = hierarchy_new(&(struct delays){source, delay_between}, limit),
		.advertisements = advertisements_new()};
}

static struct plan_asker *plan_asker_new(void)
{
	struct plan_asker *asker = g_new(struct plan_asker, 1);

	asker->parts = g_array_new(FALSE, FALSE, sizeof(struct plan_part_message));
	asker->plans = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
	                                     (GDestroyNotify)g_ptr_array_unref);
	return asker;
}

bool planning_take_message(struct member *member, const struct message *message)
{
	if (!member->planned)
		return true;
	if (!member->plan_asker)
		member->plan_asker = plan_asker_new();
	GArray *parts = member->plan_asker->parts;

	if (message->kind == MESSAGE_PLAN_REQUEST)
		take_request(member, &message->plan_request);
	else if (parts->len < PLAN_MAX_PARTS)
		g_array_append_val(parts, message->plan_part);
	else
		return false;
	return true;
}

static void forget_requests(struct member *member)
{
	if (!member->plan_asker)
		return;
	g_array_unref(member->plan_asker->parts);
	g_hash_table_unref(member->plan_asker->plans);
	g_clear_pointer(&member->plan_asker, g_free);
}

/* Other plans may still offer its results, but searches skip nodes outside the hierarchy. */
void planning_forget_member(struct member *member)
{
	forget_requests(member);
	hierarchy_remove(member->source->planning->hierarchy, member->id);
}

void planning_tick(struct source *source)
{
	struct planning *planning = source->planning;

	if (g_hash_table_size(planning->hierarchy->nodes) == 0)
		return;
	planning->probes = 0;
	for (guint i = 0; i < MIN(source->members->len, MEMBERS_PER_TICK); i++) {
		const struct member *member =
			source->members->pdata[planning->next_to_cluster++ % source->members->len];

		if (member_is_present(member))
			hierarchy_add(planning->hierarchy, member->id);
	}
}

void planning_clear(struct source *source)
{
	for (guint i = 0; i < source->members->len; i++)
		forget_requests(source->members->pdata[i]);
	advertisements_free(source->planning->advertisements);
	hierarchy_free(source->planning->hierarchy);
	g_free(source->planning);
}
