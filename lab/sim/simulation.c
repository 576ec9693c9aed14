#include "lab/sim/simulation.h"

#include "lab/sim/agenda.h"
#include "lab/sim/testbed.h"
#include "lab/sim/traffic_meter.h"

#include <math.h>

/* An overlay that is quiet for this long has settled, as no wait to reconnect is longer. */
#define SETTLING_PAUSE (10 * SECOND)
/* The longest wait for quiet, since an overlay may never become quiet. */
#define PATIENCE (600 * SECOND)

enum { ROWS_PER_PROGRESS = 1024 };

/* What the nodes have counted since they started. */
struct totals {
	struct node_stats all;
	uint64_t source_checks;
};

struct simulation {
	struct simulation_plan plan;
	struct workload workload;
	struct testbed *testbed;
	struct traffic_meter traffic;
	struct totals before, after; /* when the trace starts and when it ends */
	size_t settled_violations;
};

/* A fault begins or ends. */
struct fault_event {
	struct agenda_event event;
	const struct fault *fault;
	void (*apply)(struct testbed *testbed, const struct fault *fault);
};

static struct totals totals_of(const struct testbed *testbed)
{
	struct node_stats sum = {0};
	uint64_t source_checks = 0;

	for (unsigned i = 0; i < testbed->sites->len; i++) {
		const struct site *site = testbed->sites->pdata[i];
		struct node_stats stats = node_stats(site->node);

		source_checks += site->source ? stats.checks : 0;
		sum.most_dependents = MAX(sum.most_dependents, stats.most_dependents);
		sum.checks += stats.checks;
		sum.shed += stats.shed;
		sum.moves += stats.moves;
		sum.repairs += stats.repairs;
		sum.staleness += stats.staleness;
	}
	return (struct totals){sum, source_checks};
}

/*
 * The send cost is added to the pause, because a node with a backlog is silent for that long
 * between sends.
 */
static void await_quiet(const struct simulation *simulation, nanos pause, nanos patience)
{
	struct network *network = simulation->testbed->network;
	nanos send_cost = simulation->plan.source.node.send_cost;

	network_run_until_quiet(network, pause + send_cost, network_now(network) + patience);
}

static bool await_join(const struct simulation *simulation, const struct site *site, GError **error)
{
	struct network *network = simulation->testbed->network;
	nanos limit = network_now(network) + PATIENCE;

	while (!node_is_ready(site->node)) {
		const char *refusal = federation_refusal(site->federation);

		if (refusal || !network_step(network, limit))
			return error_set(error, "%s cannot join: %s", quote(site->address).text,
			                 refusal ? refusal
			                         : "its delays are too long; raise --stale-after");
	}
	return true;
}

static bool warm_up(struct simulation *simulation, GError **error)
{
	for (unsigned node = 0; node < simulation->workload.scenario->names->len; node++) {
		if (!await_join(simulation, testbed_start(simulation->testbed, node), error))
			return false;
		testbed_feed_sources(simulation->testbed);
		await_quiet(simulation, MILLISECOND, PATIENCE);
	}
	await_quiet(simulation, SETTLING_PAUSE, PATIENCE);
	return true;
}

static struct fault_event *schedule_faults(const struct simulation *simulation,
                                           struct agenda *agenda)
{
	const GArray *faults = simulation->workload.faults;
	struct fault_event *events = g_new(struct fault_event, 2 * faults->len);
	nanos start = simulation->traffic.start;

	for (size_t i = 0; i < faults->len; i++) {
		const struct fault *fault = &g_array_index(faults, struct fault, i);
		struct fault_event *begin = &events[2 * i], *end = begin + 1;

		*begin = (struct fault_event){.fault = fault, .apply = testbed_begin_fault};
		*end = (struct fault_event){.fault = fault, .apply = testbed_end_fault};
		agenda_set(agenda, &begin->event, start + fault->start);
		agenda_set(agenda, &end->event, fault->end == NEVER ? NEVER : start + fault->end);
	}
	return events;
}

static void apply_next_fault(struct testbed *testbed, struct agenda *faults)
{
	const struct fault_event *next = OWNER_OF(agenda_take(faults), struct fault_event, event);

	next->apply(testbed, next->fault);
}

static void run_until(struct testbed *testbed, struct agenda *faults, nanos time)
{
	while (agenda_next_time(faults) <= time) {
		testbed_run_until(testbed, agenda_next_time(faults));
		apply_next_fault(testbed, faults);
	}
	testbed_run_until(testbed, time);
}

/*
 * Runs the fault events that are still to come, just after the measured period. Then only a fault
 * with no end can keep the overlay from settling.
 */
static void end_faults_early(struct testbed *testbed, struct agenda *faults)
{
	network_run_until(testbed->network, network_now(testbed->network) + 1);
	while (agenda_next_time(faults) != NEVER)
		apply_next_fault(testbed, faults);
	nanos limit = network_now(testbed->network) + PATIENCE;

	while (!testbed_feed_sources(testbed) && network_step(testbed->network, limit))
		continue;
}

static void play(struct simulation *simulation)
{
	const struct recording *recording = simulation->workload.recording;
	struct agenda faults = {0};
	G_GNUC_UNUSED g_autofree struct fault_event *events = schedule_faults(simulation, &faults);

	simulation->before = totals_of(simulation->testbed);
	for (size_t i = 0; i < recording->row_count; i++) {
		const struct recorded_row *row = &recording->rows[i];

		run_until(simulation->testbed, &faults,
		          row->time - simulation->traffic.trace_offset);
		if (!simulation->workload.sends_heartbeats)
			traffic_meter_estimate_heartbeats(&simulation->traffic,
			                                  simulation->testbed->network);
		testbed_publish(simulation->testbed, row->item, row->value);
		if (simulation->plan.progress && i % ROWS_PER_PROGRESS == 0)
			simulation->plan.progress((double)i / (double)recording->row_count);
	}
	simulation->after = totals_of(simulation->testbed);
	end_faults_early(simulation->testbed, &faults);
	agenda_clear(&faults);
}

static void measure(struct simulation *simulation)
{
	const struct simulation_plan *plan = &simulation->plan;
	const struct workload *workload = &simulation->workload;
	struct testbed *testbed = simulation->testbed;
	nanos start = network_now(testbed->network), length = recording_length(workload->recording);

	simulation->traffic = (struct traffic_meter){start, start + length,
	                                             workload->recording->rows[0].time - start,
	                                             .log = plan->deliveries};
	if (plan->deliveries)
		fputs(TRAFFIC_LOG_HEADER, plan->deliveries);
	fidelity_set_period(testbed->fidelity, start, start + length);
	play(simulation);

	/*
	 * Without heartbeats there are no faults or probes, so only a backlog keeps the overlay
	 * busy. A backlog always drains, so it is given much longer.
	 */
	await_quiet(simulation, SETTLING_PAUSE,
	            workload->sends_heartbeats ? PATIENCE : 1000 * PATIENCE);
	simulation->settled_violations = fidelity_violations(testbed->fidelity);
	simulation->traffic.log = NULL;
}

struct simulation *simulation_run(const struct simulation_plan *plan, GError **error)
{
	g_autoptr(simulation_type) run = g_new0(struct simulation, 1);

	run->plan = *plan;
	if (!workload_init(&run->workload, &plan->workload, error))
		return NULL;
	run->testbed =
		testbed_new(&run->workload, &plan->source, traffic_meter_hooks(&run->traffic));
	if (!warm_up(run, error))
		return NULL;
	measure(run);
	return g_steal_pointer(&run);
}

void simulation_free(struct simulation *simulation)
{
	g_clear_pointer(&simulation->testbed, testbed_free);
	workload_clear(&simulation->workload);
	g_free(simulation);
}

/* The loss of the repositories that no fault struck. */
static double bystander_loss_percent(const struct simulation *simulation)
{
	g_autoptr(GArray) array = fidelity_reader_losses(simulation->testbed->fidelity);
	double *losses = (double *)array->data, sum = 0, count = 0;

	for (size_t i = 0; i < simulation->workload.faults->len; i++)
		losses[g_array_index(simulation->workload.faults, struct fault, i).node] = NAN;
	for (size_t node = 0; node < array->len; node++) {
		sum += isnan(losses[node]) ? 0 : losses[node];
		count += !isnan(losses[node]);
	}
	return count > 0 ? sum / count : NAN;
}

/* Visits the members of every source's overlay, one overlay after another. */
static void each_member(const struct simulation *simulation, const char *item,
                        void (*visit)(const struct member_status *member, void *context),
                        void *context)
{
	for (unsigned node = 0; node < scenario_source_count(simulation->workload.scenario);
	     node++) {
		g_autoptr(GArray) overlay =
			source_overlay(testbed_source(simulation->testbed, node), item);

		for (unsigned i = 0; i < overlay->len; i++)
			visit(&g_array_index(overlay, struct member_status, i), context);
	}
}

static void note_level(const struct member_status *member, void *deepest)
{
	*(unsigned *)deepest = MAX(*(unsigned *)deepest, member->level);
}

static unsigned deepest_level(const struct simulation *simulation)
{
	unsigned deepest = 0;

	each_member(simulation, NULL, note_level, &deepest);
	return deepest;
}

void simulation_add_figures(const struct simulation *simulation, json_object *row)
{
	const struct node_stats *before = &simulation->before.all, *after = &simulation->after.all;
	uint64_t updates = MAX(simulation->traffic.updates, 1);

	row_add_number(row, "fidelity_loss_percent",
	               fidelity_loss_percent(simulation->testbed->fidelity));
	json_put_count(row, "messages", simulation->traffic.updates);
	json_put_count(row, "control_messages", simulation->traffic.control_messages);
	json_put_count(row, "heartbeats",
	               simulation->traffic.heartbeats +
	                       (uint64_t)llround(simulation->traffic.estimated_heartbeats));
	json_put_count(row, "source_checks",
	               simulation->after.source_checks - simulation->before.source_checks);
	json_put_count(row, "checks", after->checks - before->checks);
	json_put_count(row, "max_dependents", after->most_dependents);
	json_put_count(row, "levels", deepest_level(simulation));
	row_add_number(row, "mean_staleness_ms",
	               1000 * nanos_to_seconds(after->staleness - before->staleness) /
	                       (double)updates);
	json_put_count(row, "shed", after->shed - before->shed);
	json_put_count(row, "moves", after->moves - before->moves);
	json_put_count(row, "settled_violations", simulation->settled_violations);
	if (simulation->workload.sends_heartbeats)
		json_put_count(row, "samples", simulation->traffic.samples);
	if (simulation->workload.faults->len == 0)
		return;
	json_put_count(row, "repairs", after->repairs - before->repairs);
	row_add_number(row, "bystander_loss_percent", bystander_loss_percent(simulation));
}

const struct workload *simulation_workload(const struct simulation *simulation)
{
	return &simulation->workload;
}

const struct fidelity *simulation_fidelity(const struct simulation *simulation)
{
	return simulation->testbed->fidelity;
}

static void draw_links(const struct member_status *member, void *drawing)
{
	for (unsigned i = 0; i < member->links->len; i++) {
		const struct link_status *link = link_status_at(member->links, i);

		drawing_add_link(drawing, link->provider, link->dependent, link->items);
	}
}

struct drawing *simulation_draw(const struct simulation *simulation, const char *item)
{
	const struct scenario *scenario = simulation->workload.scenario;
	struct drawing *drawing = drawing_new();
	unsigned owner = 0;

	if (item)
		scenario_find_owner(scenario, item, &owner);
	for (unsigned node = 0; node < scenario_source_count(scenario); node++)
		if (!item || node == owner)
			drawing_add_source(drawing, scenario->names->pdata[node]);
	each_member(simulation, item, draw_links, drawing);
	return drawing;
}
