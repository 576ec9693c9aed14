#include "lab/plans/running.h"

#include <math.h>

/* A part at its source, or a result at the node that combines it. */
struct stream {
	GArray *sources; /* of member_id */
	member_id node;
	double cost;       /* of all the links that lead to it */
	double radius;     /* that those links share */
	GPtrArray *inputs; /* of struct flow */
	bool is_withheld;  /* from later plans */
};

/* A stream on its way to another node. */
struct flow {
	struct stream *stream;
	member_id destination;
	double cost;
	double radius; /* of the copy there */
};

struct running {
	GPtrArray *streams;
	GPtrArray *flows;
};

static void stream_free(gpointer data)
{
	struct stream *stream = data;

	g_array_unref(stream->sources);
	g_ptr_array_unref(stream->inputs);
	g_free(stream);
}

struct running *running_new(void)
{
	struct running *running = g_new(struct running, 1);

	running->streams = g_ptr_array_new_with_free_func(stream_free);
	running->flows = g_ptr_array_new_with_free_func(g_free);
	return running;
}

void running_free(struct running *running)
{
	g_ptr_array_unref(running->streams);
	g_ptr_array_unref(running->flows);
	g_free(running);
}

/* The request's parts that make up the stream, or none if the stream has other parts too. */
static part_set parts_in(const struct stream *stream, const struct plan_request *request)
{
	part_set parts = 0;

	for (guint i = 0; i < stream->sources->len; i++)
		for (unsigned part = 0; part < request->part_count; part++)
			if (request->parts[part].source ==
			    g_array_index(stream->sources, member_id, i))
				parts |= (part_set)1 << part;
	return parts_count(parts) == stream->sources->len ? parts : 0;
}

GArray *running_advertisements(const struct running *running, const struct plan_request *request)
{
	GArray *advertisements = g_array_new(FALSE, FALSE, sizeof(struct advertisement));

	for (guint i = 0; i < running->streams->len; i++) {
		const struct stream *stream = running->streams->pdata[i];
		struct advertisement advertisement = {parts_in(stream, request), stream->node,
		                                      stream->cost, stream->radius};

		if (parts_count(advertisement.parts) > 1 && !stream->is_withheld)
			g_array_append_val(advertisements, advertisement);
	}
	return advertisements;
}

static struct stream *find_stream(const struct running *running, const struct plan_request *request,
                                  const struct plan_step *step)
{
	for (guint i = 0; i < running->streams->len; i++) {
		struct stream *stream = running->streams->pdata[i];

		if (stream->node == step->node && parts_in(stream, request) == step->parts)
			return stream;
	}
	return NULL;
}

static struct stream *add_stream(struct running *running, const struct plan_request *request,
                                 const struct plan_step *step)
{
	struct stream *stream = g_new(struct stream, 1);

	*stream = (struct stream){g_array_new(FALSE, FALSE, sizeof(member_id)), step->node,
	                          .radius = INFINITY, .inputs = g_ptr_array_new()};
	for (unsigned part = 0; part < request->part_count; part++)
		if (step->parts >> part & 1)
			g_array_append_val(stream->sources, request->parts[part].source);
	g_ptr_array_add(running->streams, stream);
	return stream;
}

static struct flow *obtain_flow(struct running *running, struct stream *stream,
                                member_id destination, double cost)
{
	struct flow *flow;

	for (guint i = 0; i < running->flows->len; i++) {
		flow = running->flows->pdata[i];
		if (flow->stream == stream && flow->destination == destination)
			return flow;
	}
	flow = g_new(struct flow, 1);
	*flow = (struct flow){stream, destination, cost, INFINITY};
	g_ptr_array_add(running->flows, flow);
	return flow;
}

/* A NULL step stands for the whole result, at the reader. */
static struct stream *obtain_stream(struct running *running, const struct query_plan *plan,
                                    const struct plan_step *step)
{
	const struct plan_request *request = plan->request;
	const struct plan_step whole = {request_all_parts(request), .node = request->reader};
	struct stream *stream = find_stream(running, request, step ? step : &whole);

	if (stream)
		return stream;
	stream = add_stream(running, request, step ? step : &whole);
	stream->is_withheld = !step && !query_plan_offers_result(plan);
	for (const struct plan_step *input = plan->steps; input < plan->steps + plan->step_count;
	     input++) {
		if (query_plan_consumer(plan, input) != step)
			continue;
		struct flow *flow = obtain_flow(running, obtain_stream(running, plan, input),
		                                stream->node, query_plan_link_cost(plan, input));

		g_ptr_array_add(stream->inputs, flow);
		stream->cost += flow->cost + flow->stream->cost;
	}
	return stream;
}

static void tighten(struct stream *stream, double radius)
{
	if (radius >= stream->radius)
		return;
	stream->radius = radius;
	for (guint i = 0; i < stream->inputs->len; i++) {
		struct flow *flow = stream->inputs->pdata[i];
		double share = radius / stream->cost;

		flow->radius = MIN(flow->radius, share * (flow->cost + flow->stream->cost));
		tighten(flow->stream, share * flow->stream->cost);
	}
}

void running_add(struct running *running, const struct query_plan *plan)
{
	tighten(obtain_stream(running, plan, NULL), plan->request->radius);
}

double running_usage(const struct running *running)
{
	double usage = 0;

	for (guint i = 0; i < running->flows->len; i++) {
		const struct flow *flow = running->flows->pdata[i];

		if (flow->cost > 0)
			usage += pow(flow->cost, 3) / pow(flow->radius - flow->stream->radius, 2);
	}
	return usage;
}
