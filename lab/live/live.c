#include "lab/live/live.h"

#include "lab/live/clients.h"
#include "lab/live/counters.h"
#include "lab/live/launch.h"
#include "lab/live/player.h"

/* Samples of the loss go down one level with each heartbeat, which by default is 500 ms. */
#define SHORTEST_WAIT_FOR_SAMPLES (500 * MILLISECOND)
#define LONGEST_WAIT_FOR_SAMPLES (1500 * MILLISECOND)

static size_t count_violations(const void *meter)
{
	return fidelity_violations(meter);
}

/*
 * With a send cost, the backlog at the end may be as large as every row for every repository, so
 * the wait allows for that many sends.
 */
static nanos drain_patience(const struct live_plan *plan)
{
	double sends = (double)plan->trace->row_count * scenario_repository_count(plan->nodes);

	return DRAIN_PATIENCE +
	       (nanos)MIN(sends * (double)launch_longest_hop(plan), (double)NEVER / 2);
}

static double reported_loss_percent(struct loop *loop, const struct cluster *cluster,
                                    struct overlay_loss before, nanos took)
{
	loop_run_until(loop, loop_now() + CLAMP(took, SHORTEST_WAIT_FOR_SAMPLES,
	                                        LONGEST_WAIT_FOR_SAMPLES));
	double lost = counters_of_loss(loop, cluster).lost_seconds - before.lost_seconds;

	return MIN(100 * lost / (MAX(before.subscriptions, 1) * nanos_to_seconds(took)), 100);
}

static void measure(const struct live_plan *plan, const struct cluster *cluster,
                    const struct player *player, struct live_result *result)
{
	struct loop *loop = player->loop;
	const struct drain drain = {launch_longest_hop(plan), drain_patience(plan),
	                            count_violations, result->meter};
	struct live_clients *clients =
		live_clients_open(plan->client_plan, cluster, loop, result->meter);
	struct overlay_counters first = counters_await_drain(loop, cluster, &drain);
	uint64_t first_deliveries = live_clients_deliveries(clients);
	struct overlay_loss first_loss = counters_of_loss(loop, cluster);

	if (player_play(player, &result->took)) {
		result->messages =
			counters_await_drain(loop, cluster, &drain).updates_out - first.updates_out;
		result->deliveries = live_clients_deliveries(clients) - first_deliveries;
		result->settled_violations = fidelity_violations(result->meter);
		result->reported_loss_percent =
			reported_loss_percent(loop, cluster, first_loss, result->took);
		result->overlay = counters_of_overlay(loop, cluster);
	}
	live_clients_close(clients);
}

static bool play_and_measure(const struct live_plan *plan, const struct cluster *cluster,
                             struct loop *loop, struct live_result *result, GError **error)
{
	const struct process *source = cluster_node(cluster, 0);
	g_autofree unsigned *owners = scenario_owners(plan->nodes, plan->trace);
	const struct player player = {
		.trace = plan->trace,
		.speed = plan->speed,
		.loop = loop,
		.publishers = g_ptr_array_new_with_free_func((GDestroyNotify)nearcast_free),
		.owners = owners,
		.meter = result->meter,
		.progress = plan->progress,
	};

	for (unsigned node = 0; node < scenario_source_count(plan->nodes); node++)
		g_ptr_array_add(player.publishers, loop_connect(loop, cluster_node(cluster, node)));
	if (source->http[0])
		plan->serves_http(source->http);
	if (player_publish_first_values(&player))
		measure(plan, cluster, &player, result);
	g_ptr_array_unref(player.publishers);
	return loop_conclude(loop, error);
}

bool live_run(const struct live_plan *plan, struct live_result *result, GError **error)
{
	struct loop *loop = loop_new();
	struct cluster *cluster = launch_nodes(plan, loop, error);

	*result = (struct live_result){
		.meter = fidelity_new(plan->client_plan->nodes->len, plan->trace->items->len)};
	bool has_finished = cluster && play_and_measure(plan, cluster, loop, result, error);

	loop_free(loop);
	g_clear_pointer(&cluster, cluster_free);
	return has_finished;
}

void live_result_clear(struct live_result *result)
{
	g_clear_pointer(&result->meter, fidelity_free);
	g_clear_pointer(&result->overlay, json_object_put);
}
