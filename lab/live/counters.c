#include "lab/live/counters.h"

#include "lab/report/results.h"
#include "lab/status.h"

#define SHORTEST_SILENCE (100 * MILLISECOND)
#define SILENCE_WHILE_WRONG (5 * SECOND)

json_object *counters_of_node(struct loop *loop, const struct process *node)
{
	struct nearcast *client = loop_connect(loop, node);
	json_object *status = NULL;
	const char *text;

	if (nearcast_status(client, NULL, &text) == NEARCAST_OK)
		status = json_tokener_parse(text);
	else
		loop_fail(loop, nearcast_error(client));
	nearcast_free(client);
	return status;
}

/* The node that answers is the first in its own status. */
static json_object *own_load(json_object *status)
{
	json_object *load = NULL;

	json_pointer_get(status, "/nodes/0/load", &load);
	return load;
}

struct overlay_loss counters_of_loss(struct loop *loop, const struct cluster *cluster)
{
	struct overlay_loss loss = {0};

	for (guint i = 0; i < cluster->nodes->len && loop_check(loop, NULL); i++) {
		g_autoptr(json_object) status = counters_of_node(loop, cluster_node(cluster, i));

		loss.subscriptions += row_number(own_load(status), "subscriptions");
		loss.lost_seconds += row_number(status, "lost_seconds");
	}
	return loss;
}

json_object *counters_of_overlay(struct loop *loop, const struct cluster *cluster)
{
	json_object *whole = counters_of_node(loop, cluster_node(cluster, 0));

	for (guint i = 1; whole && i < cluster->nodes->len; i++) {
		g_autoptr(json_object) status = counters_of_node(loop, cluster_node(cluster, i));

		if (status)
			status_merge(whole, status);
	}
	return whole;
}

static struct overlay_counters sum_counters(struct loop *loop, const struct cluster *cluster)
{
	struct overlay_counters counters = {0};

	for (guint i = 0; i < cluster->nodes->len && loop_check(loop, NULL); i++) {
		g_autoptr(json_object) status = counters_of_node(loop, cluster_node(cluster, i));
		json_object *load = own_load(status);

		counters.updates_in += (uint64_t)row_number(load, "updates_in");
		counters.updates_out += (uint64_t)row_number(load, "updates_out");
		counters.deliveries += (uint64_t)row_number(load, "deliveries");
	}
	return counters;
}

struct overlay_counters counters_await_drain(struct loop *loop, const struct cluster *cluster,
                                             const struct drain *drain)
{
	struct overlay_counters before = sum_counters(loop, cluster);
	nanos start = loop_now(), silent_since = start;

	while (loop_run_until(loop, loop_now() + SHORTEST_SILENCE + 2 * drain->longest_hop)) {
		struct overlay_counters after = sum_counters(loop, cluster);

		if (memcmp(&before, &after, sizeof(after)) != 0)
			silent_since = loop_now();
		else if (drain->violations(drain->context) == 0 ||
		         loop_now() - silent_since > SILENCE_WHILE_WRONG)
			break;
		if (silent_since - start > drain->patience)
			loop_fail(loop, "the overlay does not come to rest; if nodes keep losing "
			                "each other, give them a longer --stale-after");
		before = after;
	}
	return before;
}
