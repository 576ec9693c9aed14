/* Makes a random scenario: delays over a network of routers, and interests. */
#include "lab/scenario/scenario.h"

#include <math.h>
#include <sys/queue.h>

enum { ROUTERS_PER_NODE = 6 };

/* Delays and interests have separate random streams, so changing one does not change the other. */
enum { STREAM_DELAYS, STREAM_INTERESTS };

struct wire {
	struct router *to;
	nanos delay;
};

struct router {
	GArray *wires;
	nanos distance;
	STAILQ_ENTRY(router) in_frontier;
	bool is_in_frontier;
};

/* The routers whose distance has fallen since their wires were last followed. */
STAILQ_HEAD(frontier, router);

static GRand *stream_new(uint32_t seed, uint32_t stream)
{
	return g_rand_new_with_seed_array((uint32_t[]){seed, stream}, 2);
}

/*
 * The delay is Pareto-distributed, with a minimum of 2 ms and a mean of 15 ms, and is then capped
 * at 200 ms.
 */
static struct wire random_wire(GRand *random, struct router *routers, unsigned count)
{
	double milliseconds = fmin(2 * pow(1 - g_rand_double(random), -13.0 / 15), 200);

	return (struct wire){&routers[g_rand_int_range(random, 0, (int)count)],
	                     (nanos)(milliseconds * MILLISECOND)};
}

static void connect_router(struct router *router, struct wire wire)
{
	g_array_append_val(router->wires, wire);
	g_array_append_vals(wire.to->wires, &(struct wire){router, wire.delay}, 1);
}

/* A random tree, and half as many wires again to give it loops. */
static struct router *routers_new(GRand *random, unsigned count)
{
	struct router *routers = g_new0(struct router, count);

	for (unsigned i = 0; i < count; i++) {
		routers[i].wires = g_array_new(FALSE, FALSE, sizeof(struct wire));
		if (i > 0)
			connect_router(&routers[i], random_wire(random, routers, i));
	}
	for (unsigned i = 0; i < count / 2; i++) {
		struct router *from = &routers[g_rand_int_range(random, 0, (int)count)];

		connect_router(from, random_wire(random, routers, count));
	}
	return routers;
}

static void follow_wire(struct frontier *frontier, nanos so_far, struct wire wire)
{
	if (so_far + wire.delay >= wire.to->distance)
		return;
	wire.to->distance = so_far + wire.delay;
	if (!wire.to->is_in_frontier)
		STAILQ_INSERT_TAIL(frontier, wire.to, in_frontier);
	wire.to->is_in_frontier = true;
}

/* Bellman and Ford's algorithm, which beats Dijkstra's where all paths have few hops. */
static void measure_distances(struct router *routers, unsigned count, struct wire start)
{
	struct frontier frontier = STAILQ_HEAD_INITIALIZER(frontier);

	for (unsigned i = 0; i < count; i++)
		routers[i].distance = NEVER;
	follow_wire(&frontier, 0, start);
	for (struct router *router; (router = STAILQ_FIRST(&frontier));) {
		STAILQ_REMOVE_HEAD(&frontier, in_frontier);
		router->is_in_frontier = false;
		for (unsigned i = 0; i < router->wires->len; i++)
			follow_wire(&frontier, router->distance,
			            g_array_index(router->wires, struct wire, i));
	}
}

/* Rounds to whole microseconds, as delays.csv does, so that a saved scenario runs the same. */
static void scale_delays(struct scenario *scenario, double factor)
{
	for (unsigned a = 0; a < scenario->names->len; a++)
		for (unsigned b = 0; b < a; b++) {
			double delay = factor * (double)scenario_delay(scenario, a, b);

			scenario_set_delay(scenario, a, b,
			                   llround(delay / MICROSECOND) * MICROSECOND);
		}
}

static void generate_delays(struct scenario *scenario, const struct scenario_recipe *recipe)
{
	unsigned nodes = scenario->names->len, router_count = ROUTERS_PER_NODE * nodes;
	g_autoptr(GRand) random = stream_new(recipe->seed, STREAM_DELAYS);
	g_autofree struct router *routers = routers_new(random, router_count);
	g_autofree struct wire *uplinks = g_new(struct wire, nodes);
	double total = 0;

	for (unsigned a = 0; a < nodes; a++) {
		uplinks[a] = random_wire(random, routers, router_count);
		measure_distances(routers, router_count, uplinks[a]);
		for (unsigned b = 0; b < a; b++) {
			nanos delay = uplinks[b].to->distance + uplinks[b].delay;

			scenario_set_delay(scenario, a, b, delay);
			total += (double)delay;
		}
	}
	scale_delays(scenario, (double)recipe->mean_delay * nodes * (nodes - 1) / 2 / total);
	for (unsigned i = 0; i < router_count; i++)
		g_array_unref(routers[i].wires);
}

static void generate_interest(struct scenario *scenario, const struct scenario_recipe *recipe,
                              GRand *random, unsigned node, const char *item)
{
	bool is_wanted = 100 * g_rand_double(random) < recipe->interest_percent;
	bool is_stringent = 100 * g_rand_double(random) < recipe->stringent_percent;
	double thousandths = floor((is_stringent ? 10 : 100) * (1 + 9 * g_rand_double(random)));
	char tolerance[G_ASCII_DTOSTR_BUF_SIZE];

	if (!is_wanted)
		return;
	g_ascii_formatd(tolerance, sizeof(tolerance), "%.9g",
	                thousandths / 1000 * recipe->tolerance_scale);
	scenario_add_interest(scenario, node, item, tolerance, NULL);
}

struct scenario *scenario_generate(const struct scenario_recipe *recipe, const char *const *items,
                                   size_t item_count)
{
	struct scenario *scenario = scenario_new();
	g_autoptr(GRand) random = stream_new(recipe->seed, STREAM_INTERESTS);

	scenario_share_out(scenario, recipe->sources, items, item_count);
	for (unsigned number = 1; number <= recipe->repositories; number++) {
		g_autofree char *name = g_strdup_printf("r%u", number);
		unsigned node = scenario_add_node(scenario, name);

		for (size_t item = 0; item < item_count; item++)
			generate_interest(scenario, recipe, random, node, items[item]);
	}
	generate_delays(scenario, recipe);
	return scenario;
}
