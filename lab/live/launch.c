#include "lab/live/launch.h"

#include <glib/gstdio.h>
#include <inttypes.h>

static nanos in_real_time(const struct live_plan *plan, nanos duration)
{
	return (nanos)((double)duration / plan->speed);
}

nanos launch_longest_hop(const struct live_plan *plan)
{
	nanos delay = 0;

	for (unsigned a = 0; plan->scenario && a < plan->nodes->names->len; a++)
		for (unsigned b = 0; b < a; b++)
			delay = MAX(delay, scenario_delay(plan->scenario, a, b));
	return in_real_time(plan, plan->send_cost + delay);
}

static bool write_delays(const struct live_plan *plan, const char *folder, GError **error)
{
	g_autoptr(scenario_type) shortened = scenario_new();

	for (unsigned a = 0; a < plan->nodes->names->len; a++) {
		scenario_add_node(shortened, plan->scenario->names->pdata[a]);
		for (unsigned b = 0; b < a; b++)
			scenario_set_delay(
				shortened, a, b,
				in_real_time(plan, scenario_delay(plan->scenario, a, b)));
	}
	return scenario_write(shortened, folder, error);
}

static void remove_folder(const char *folder)
{
	g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

	for (const char *name; files && (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		g_remove(path);
	}
	g_remove(folder);
}

static void add_scenario_words(GStrvBuilder *words, const struct live_plan *plan, unsigned node,
                               const char *folder)
{
	g_autofree char *delays = g_build_filename(folder, "delays.csv", NULL);
	double uplink = scenario_uplink(plan->scenario, node) * plan->speed;
	g_autofree char *rate = g_strdup_printf("--uplink=%.0fbit", 8 * uplink);

	g_strv_builder_add_many(words, "--delays", delays, "--mirror", NULL);
	if (uplink > 0)
		g_strv_builder_add(words, rate);
	for (size_t i = 0; i < plan->client_plan->copies->len; i++) {
		const struct planned_copy *planned = client_plan_copy(plan->client_plan, i);
		g_autofree char *exact =
			g_strconcat(plan->trace->items->pdata[planned->item], "@0", NULL);

		if (client_plan_node(plan->client_plan, planned->client) == node)
			g_strv_builder_add_many(
				words, "--want",
				plan->sends_every_change ? exact : planned->subscription, NULL);
	}
}

static void add_source_words(GStrvBuilder *words, const struct live_plan *plan, unsigned node)
{
	g_strv_builder_add_many(words, "--name", plan->nodes->names->pdata[node], NULL);
	for (const char *const *prefix = scenario_prefixes(plan->nodes, node); *prefix; prefix++)
		g_strv_builder_add_many(words, "--owns", *prefix, NULL);
	g_strv_builder_addv(words, (const char **)plan->source_options);
	if (node == 0)
		g_strv_builder_addv(words, (const char **)plan->first_source_options);
}

static char **node_words(const struct live_plan *plan, unsigned node, const char *folder)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *cost =
		g_strdup_printf("--send-cost=%" PRId64 "ns", in_real_time(plan, plan->send_cost));

	if (node < scenario_source_count(plan->nodes))
		add_source_words(words, plan, node);
	else
		g_strv_builder_addv(words, (const char **)plan->repository_options);
	if (plan->send_cost > 0)
		g_strv_builder_add(words, cost);
	if (plan->scenario)
		add_scenario_words(words, plan, node, folder);
	return g_strv_builder_end(words);
}

static bool join_all(struct cluster *cluster, const struct live_plan *plan, struct loop *loop,
                     const char *folder, GError **error)
{
	for (unsigned node = 1; node < plan->nodes->names->len; node++) {
		bool is_source = node < scenario_source_count(plan->nodes);
		g_auto(GStrv) words = node_words(plan, node, folder);

		loop_turn(loop, 0);
		if (!loop_check(loop, error) || !(is_source ? cluster_add_source : cluster_join)(
							cluster, plan->nodes->names->pdata[node],
							(const char *const *)words, error))
			return false;
	}
	for (unsigned node = 0; node < plan->nodes->names->len; node++)
		loop_watch(loop, cluster_node(cluster, node));
	return true;
}

static struct cluster *start_nodes(const struct live_plan *plan, struct loop *loop,
                                   const char *folder, GError **error)
{
	g_auto(GStrv) words = node_words(plan, 0, folder);
	struct cluster *cluster = cluster_start(plan->program, (const char *const *)words, error);

	if (cluster && !join_all(cluster, plan, loop, folder, error))
		g_clear_pointer(&cluster, cluster_free);
	return cluster;
}

struct cluster *launch_nodes(const struct live_plan *plan, struct loop *loop, GError **error)
{
	if (!plan->scenario)
		return start_nodes(plan, loop, NULL, error);
	g_autofree char *folder = g_dir_make_tmp("nearcast-XXXXXX", error);
	struct cluster *cluster = NULL;

	if (!folder)
		return NULL;
	if (write_delays(plan, folder, error))
		cluster = start_nodes(plan, loop, folder, error);
	remove_folder(folder);
	return cluster;
}
