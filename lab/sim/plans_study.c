#include "lab/sim/plans_study.h"

#include "lab/plans/trial.h"
#include "lab/sim/deployment.h"

#include <math.h>

enum { NETWORKS = PLANS_STUDY_NETWORKS, SEARCHES = SEARCH_NONE + 1, DEPLOYED_MINUTES = 5 };

static const unsigned cluster_limits[] = {4, 8, 16, 32, 64};
static const struct plot_axis cluster_axis = {.label = "largest cluster, nodes"};
static const char *const order_names[] = {"top-down", "bottom-up", "none"};

/* A trial's means over all the networks. */
struct outcome {
	double usage;
	double considered;
	double alone[NETWORKS][PROBLEM_QUERIES];
};

/* The outcomes at the cluster size that nodes use, by order and by whether they reuse. */
struct sweep {
	struct outcome usual[2][2];
	struct plot *usage;
	struct plot *considered;
};

struct study_state {
	uint32_t seed;
	json_object *rows;
	GString *finding;
	struct outcome best; /* by exhaustive search, without reuse */
	struct plot *excess;
};

static const char *qualifier(enum planning planning)
{
	return planning == PLANNING_AS_PUBLISHED ? " as published" : "";
}

static struct outcome run(struct study_state *study, const char *name, struct trial trial)
{
	json_object *row = json_object_new_object();
	struct outcome outcome = {0};

	for (uint32_t network = 0; network < NETWORKS; network++) {
		struct trial_result result = trial_run(&trial, study->seed * NETWORKS + network);

		outcome.usage += result.usage / NETWORKS;
		outcome.considered += result.considered / NETWORKS;
		memcpy(outcome.alone[network], result.alone, sizeof(result.alone));
	}
	json_put_text(row, "planning", name);
	json_put_text(row, "reuse", trial.reuses ? "yes" : "no");
	json_put_count(row, "largest_cluster", trial.cluster_limit);
	row_add_number(row, "network_usage", outcome.usage);
	if (trial.planning != PLANNING_FIRST)
		json_put_count(row, "plans_considered", (uint64_t)round(outcome.considered));
	json_object_array_add(study->rows, row);
	return outcome;
}

static double percent_worst_excess(const struct outcome *outcome, const struct outcome *best)
{
	double worst = 1;

	for (int network = 0; network < NETWORKS; network++)
		for (int i = 0; i < PROBLEM_QUERIES; i++)
			worst = fmax(worst, outcome->alone[network][i] / best->alone[network][i]);
	return 100 * (worst - 1);
}

static void sweep_line(struct study_state *study, struct sweep *sweep, struct trial trial)
{
	const char *order = order_names[trial.order];
	g_autofree char *line = g_strconcat(order, trial.reuses ? " with reuse" : "", NULL);
	g_autofree char *name = g_strconcat(order, qualifier(trial.planning), NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cluster_limits); i++) {
		trial.cluster_limit = cluster_limits[i];
		struct outcome outcome = run(study, name, trial);

		plot_add(sweep->usage, line, trial.cluster_limit, outcome.usage);
		plot_add(sweep->considered, line, trial.cluster_limit, outcome.considered);
		if (!trial.reuses)
			plot_add(study->excess, name, trial.cluster_limit,
			         percent_worst_excess(&outcome, &study->best));
		if (trial.cluster_limit == DEFAULT_CLUSTER_LIMIT)
			sweep->usual[trial.order][trial.reuses] = outcome;
	}
}

static void sweep_init(struct sweep *sweep, struct study_state *study, enum planning planning)
{
	sweep->usage =
		plot_new(cluster_axis, (struct plot_axis){.label = "usage, updates in transit"});
	sweep->considered =
		plot_new(cluster_axis, (struct plot_axis){"partial plans for a query", true});
	for (enum search_order order = SEARCH_TOP_DOWN; order <= SEARCH_BOTTOM_UP; order++) {
		sweep_line(study, sweep, (struct trial){planning, order, .reuses = false});
		sweep_line(study, sweep, (struct trial){planning, order, .reuses = true});
	}
}

static void sweep_report_and_clear(struct sweep *sweep, enum planning planning,
                                   struct report *report)
{
	g_autofree char *usage = g_strconcat("Network usage", qualifier(planning), NULL);
	g_autofree char *considered = g_strconcat("Plans considered", qualifier(planning), NULL);

	report_plot(report, usage, sweep->usage);
	report_plot(report, considered, sweep->considered);
	plot_free(sweep->usage);
	plot_free(sweep->considered);
}

static void draw_horizontal(struct plot *plot, const char *line, double level)
{
	for (size_t i = 0; i < G_N_ELEMENTS(cluster_limits); i++)
		plot_add(plot, line, cluster_limits[i], level);
}

static struct outcome run_flat(struct study_state *study, const char *name, struct trial trial)
{
	trial.cluster_limit = PROBLEM_NODES;
	return run(study, name, trial);
}

static double percent_saved(double usage, double baseline)
{
	return 100 * (1 - usage / baseline);
}

static void compare_searches(struct study_state *study, struct sweep sweeps[2])
{
	const struct outcome *best = &study->best;

	for (enum planning planning = 0; planning <= PLANNING_AS_PUBLISHED; planning++) {
		draw_horizontal(sweeps[planning].considered, "exhaustive", best->considered);
		for (int order = SEARCH_TOP_DOWN; order <= SEARCH_BOTTOM_UP; order++) {
			const struct outcome *usual = sweeps[planning].usual[order];

			g_string_append_printf(
				study->finding,
				"With clusters of %d, %s%s uses %.1f%% more than exhaustive search "
				"(%.1f%% at worst), and considers 1 in %.0f of the plans. Reuse "
				"saves it %.0f%%.\n",
				DEFAULT_CLUSTER_LIMIT, order_names[order], qualifier(planning),
				100 * (usual[false].usage / best->usage - 1),
				percent_worst_excess(&usual[false], best),
				best->considered / usual[false].considered,
				percent_saved(usual[true].usage, usual[false].usage));
		}
	}
}

static void compare_baseline(struct study_state *study, struct sweep sweeps[2], const char *name,
                             struct trial trial)
{
	const struct outcome *ours = sweeps[PLANNING_JOINTLY].usual[SEARCH_TOP_DOWN];
	struct outcome plain = run_flat(study, name, trial);

	trial.reuses = true;
	struct outcome reusing = run_flat(study, name, trial);

	draw_horizontal(sweeps[PLANNING_JOINTLY].usage, name, plain.usage);
	draw_horizontal(sweeps[PLANNING_AS_PUBLISHED].usage, name, plain.usage);
	g_string_append_printf(study->finding,
	                       "Against %s, top-down saves %.0f%% if neither reuses, %.0f%% if "
	                       "both do, and %.0f%% if top-down alone does.\n",
	                       name, percent_saved(ours[false].usage, plain.usage),
	                       percent_saved(ours[true].usage, reusing.usage),
	                       percent_saved(ours[true].usage, plain.usage));
}

/* Whole nodes with one search, on each of the first networks. */
struct deployed {
	uint32_t seed;
	unsigned networks;
	enum search_order search;
	struct deployment_result total;
};

static void *deploy(void *data)
{
	struct deployed *deployed = data;

	for (uint32_t network = 0; network < deployed->networks; network++) {
		g_autoptr(problem_type) problem = problem_new(deployed->seed * NETWORKS + network);
		struct deployment_result result =
			deployment_run(problem, deployed->search, 60 * SECOND * DEPLOYED_MINUTES);

		deployed->total.usage += result.usage;
		deployed->total.control_usage += result.control_usage;
		deployed->total.percent_lost += result.percent_lost;
		deployed->total.moves += result.moves;
	}
	return NULL;
}

static json_object *row_of(const struct deployed *deployed)
{
	json_object *row = json_object_new_object();

	json_put_text(row, "query_plans", order_names[deployed->search]);
	row_add_number(row, "network_usage", deployed->total.usage / deployed->networks);
	row_add_number(row, "control_usage", deployed->total.control_usage / deployed->networks);
	row_add_number(row, "fidelity_loss_percent",
	               deployed->total.percent_lost / deployed->networks);
	row_add_number(row, "moves", (double)deployed->total.moves / deployed->networks);
	return row;
}

static void compare_deployments(struct study_state *study, unsigned networks, json_object *rows)
{
	struct deployed all[SEARCHES];
	GThread *threads[SEARCHES];

	for (enum search_order search = 0; search <= SEARCH_NONE; search++) {
		all[search] = (struct deployed){study->seed, networks, .search = search};
		threads[search] = g_thread_new(NULL, deploy, &all[search]);
	}
	for (int search = 0; search < SEARCHES; search++) {
		g_thread_join(threads[search]);
		json_object_array_add(rows, row_of(&all[search]));
	}
	g_string_append_printf(
		study->finding,
		"On whole nodes, top-down saves %.0f%% of the usage of combining at "
		"the reader, and bottom-up %.0f%%.\n",
		percent_saved(all[SEARCH_TOP_DOWN].total.usage, all[SEARCH_NONE].total.usage),
		percent_saved(all[SEARCH_BOTTOM_UP].total.usage, all[SEARCH_NONE].total.usage));
}

static void report_deployments(struct report *report, unsigned networks, json_object *rows)
{
	report_paragraph(
		report,
		"The same queries also run on whole nodes in the simulator, with random walks, "
		"on %u of the networks. The nodes measure the delays and the rates themselves. "
		"Their plans get %d minutes to settle, and are then measured for as long. "
		"Control leaves out heartbeats and probes. A move is a node's turning to "
		"another delegate.",
		networks, DEPLOYED_MINUTES);
	report_table(report, "Whole nodes", rows);
}

static void describe(struct report *report)
{
	report_heading(report, PLANS_STUDY_TITLE);
	report_paragraph(
		report,
		"The claim, from Seshadri, Kumar, Cooper, Liu and Schwan (IPDPS 2007): "
		"choosing a query's grouping and its place together saves over 50%% of the "
		"network usage of planning first and placing afterwards. A hierarchy of "
		"clusters finds nearly the best plan among far fewer, and reuse saves more.");
	report_paragraph(
		report,
		"Each figure is a mean over %d transit-stub networks of %d nodes, with %d sources "
		"and %d sums over %d to %d of them. The plans are those of the nodes' own "
		"optimiser. Their usage is worked out, not simulated: a part whose variance grows "
		"by v a second, sent within r over a delay of d, keeps d·v/r² updates in transit.",
		NETWORKS, PROBLEM_NODES, PROBLEM_SOURCES, PROBLEM_QUERIES, PROBLEM_FEWEST_PARTS,
		PROBLEM_MOST_PARTS);
	report_paragraph(report,
	                 "As published, a search sees only its cluster's coordinators. Nodes also "
	                 "try the query's own sources and reader at every level. Where two lines "
	                 "coincide, the later one hides the earlier.");
}

void plans_study(uint32_t seed, unsigned deployments, struct report *report, GString *finding)
{
	g_autoptr(json_object) rows = json_object_new_array();
	g_autoptr(json_object) deployed_rows = json_object_new_array();
	g_autoptr(plot_type) excess =
		plot_new(cluster_axis, (struct plot_axis){.label = "usage above the best, %"});
	struct study_state study = {seed, rows, finding, .excess = excess};
	struct sweep sweeps[2];

	study.best = run_flat(&study, "exhaustive", (struct trial){.planning = PLANNING_JOINTLY});
	for (enum planning planning = 0; planning <= PLANNING_AS_PUBLISHED; planning++)
		sweep_init(&sweeps[planning], &study, planning);
	compare_searches(&study, sweeps);
	compare_baseline(&study, sweeps, "planning first",
	                 (struct trial){.planning = PLANNING_FIRST});
	compare_baseline(&study, sweeps, "combining at the reader",
	                 (struct trial){.order = SEARCH_NONE});
	if (deployments > 0)
		compare_deployments(&study, deployments, deployed_rows);
	describe(report);
	report_list(report, finding->str);
	for (enum planning planning = 0; planning <= PLANNING_AS_PUBLISHED; planning++)
		sweep_report_and_clear(&sweeps[planning], planning, report);
	report_plot(report, "The worst of all the plans", excess);
	report_table(report, "Every run", rows);
	if (deployments > 0)
		report_deployments(report, deployments, deployed_rows);
}
