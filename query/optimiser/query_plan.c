#include "query/optimiser/query_plan.h"

#include <math.h>

double request_variance(const struct plan_request *request, part_set parts)
{
	double variance = 0;

	for (; parts; parts &= parts - 1)
		variance += request->parts[__builtin_ctzll(parts)].variance;
	return variance;
}

double request_delay_of_cost(const struct plan_request *request, part_set parts, double cost)
{
	return cost > 0 ? pow(cost, 3) / request_variance(request, parts) : 0;
}

bool request_may_relay(const struct plan_request *request, member_id node)
{
	for (unsigned i = 0; i < request->part_count && !request->reader_is_source; i++)
		if (request->parts[i].source == node)
			return true;
	return node == request->reader;
}

void query_plan_init(struct query_plan *plan, const struct hierarchy *hierarchy,
                     const struct plan_request *request)
{
	g_assert(request->part_count >= 1 && request->part_count <= PLAN_MAX_PARTS);
	*plan = (struct query_plan){hierarchy, request, .step_count = request->part_count};
	for (unsigned i = 0; i < request->part_count; i++)
		plan->steps[i] =
			(struct plan_step){(part_set)1 << i, .node = request->parts[i].source};
}

void query_plan_put(struct query_plan *plan, struct plan_step step)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < plan->step_count; i++) {
		part_set parts = plan->steps[i].parts;

		if (step.reused ? !parts_are_within(parts, step.parts) : parts != step.parts)
			plan->steps[kept++] = plan->steps[i];
	}
	plan->steps[kept] = step;
	plan->step_count = kept + 1;
}

const struct plan_step *query_plan_consumer(const struct query_plan *plan,
                                            const struct plan_step *step)
{
	const struct plan_step *smallest = NULL;

	for (const struct plan_step *each = plan->steps; each < plan->steps + plan->step_count;
	     each++)
		if (each != step && parts_are_within(step->parts, each->parts) &&
		    (!smallest || parts_are_within(each->parts, smallest->parts)))
			smallest = each;
	return smallest;
}

member_id query_plan_destination(const struct query_plan *plan, const struct plan_step *step)
{
	const struct plan_step *consumer = query_plan_consumer(plan, step);

	return consumer ? consumer->node : plan->request->reader;
}

bool query_plan_offers_result(const struct query_plan *plan)
{
	for (unsigned i = 0; i < plan->step_count; i++)
		if (plan->steps[i].parts == request_all_parts(plan->request))
			return request_may_relay(plan->request, plan->steps[i].node);
	return true;
}

double query_plan_link_cost(const struct query_plan *plan, const struct plan_step *step)
{
	double delay =
		hierarchy_delay(plan->hierarchy, step->node, query_plan_destination(plan, step));

	return cbrt(delay * request_variance(plan->request, step->parts));
}

double query_plan_cost(const struct query_plan *plan, part_set parts)
{
	double cost = 0;

	for (const struct plan_step *step = plan->steps; step < plan->steps + plan->step_count;
	     step++)
		if (parts_are_within(step->parts, parts))
			cost += query_plan_link_cost(plan, step) +
			        (step->reused ? step->reused->cost : 0);
	return cost;
}

double query_plan_usage(const struct query_plan *plan)
{
	double cost = query_plan_cost(plan, request_all_parts(plan->request));

	return pow(cost, 3) / pow(plan->request->radius, 2);
}
