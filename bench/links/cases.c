#include "bench/links/cases.h"

#include "bench/links/servers.h"
#include "bench/links/trial.h"
#include "bench/support/harness.h"

#include <math.h>

enum { UPLINK_REPOSITORIES = 8, SLICE_SECONDS = 5, SETTLING_SECONDS = 15 };
enum { COUNTERS = 100, COUNTER_RATE = 400 };
enum { SENSORS = 500, CHANGED_SENSORS = 10, RECOVERY_HOLD_SECONDS = 3, QUIETING_SECONDS = 5 };

/* A dash stands for no figure, so that a script can split the table at its blanks. */
static void add_figure(json_object *row, const char *key, double figure)
{
	if (isfinite(figure))
		harness_add_figure(row, key, figure);
	else
		json_put_text(row, key, "-");
}

static json_object *add_row(json_object *rows, const struct trial *trial, double kbit)
{
	json_object *row = harness_add_row(rows);

	row_add_number(row, "kbit/s", kbit);
	json_put_text(row, "of", trial->plan->variant);
	add_figure(row, "start_s", trial->startup_seconds);
	return row;
}

static double loss_percent(const struct totals *totals)
{
	return 100 * totals->seconds_lost / totals->seconds;
}

static double ip_bytes(struct sent sent)
{
	return sent.bytes - ETHERNET_HEADER * sent.packets;
}

static void add_loss(json_object *row, const struct trial *trial, const struct totals *totals)
{
	double reported = servers_reported_loss(trial->plan, &trial->network);

	add_figure(row, "loss_%", loss_percent(totals));
	add_figure(row, "NaN_%", 100 * totals->seconds_nan / totals->seconds);
	add_figure(row, "reported_%", reported);
}

static void add_traffic(json_object *row, const struct totals *totals)
{
	struct sent down = totals->sent[NEAR];

	add_figure(row, "due/s", totals->offered / totals->seconds);
	add_figure(row, "read/s", totals->delivered / totals->seconds);
	add_figure(row, "wire_B", down.bytes / totals->delivered);
	add_figure(row, "ip_B", ip_bytes(down) / totals->delivered);
	add_figure(row, "payload_B", (down.bytes - ALL_HEADERS * down.packets) / totals->delivered);
	add_figure(row, "back_ip_B", ip_bytes(totals->sent[FAR]) / totals->delivered);
}

static void run_rates(struct plan *plan, json_object *rows)
{
	int phases = 0;

	while (plan->rates[phases] > 0)
		phases++;
	struct trial *trial = trial_start(plan, workload_of_trace(plan, phases * plan->seconds));

	for (int phase = 0; phase < phases; phase++) {
		if (phase > 0)
			network_set_rate(&trial->network, plan->rates[phase]);
		struct totals totals = trial_play(trial, plan->seconds);
		json_object *row = add_row(rows, trial, plan->rates[phase]);

		if (phases > 1)
			json_put_count(row, "phase", (uint64_t)phase + 1);
		add_loss(row, trial, &totals);
		add_traffic(row, &totals);
	}
}

static void run_uplink(struct plan *plan, json_object *rows)
{
	plan->repositories = UPLINK_REPOSITORIES;
	struct trial *trial = trial_start(plan, workload_of_trace(plan, plan->seconds));
	json_object *row = add_row(rows, trial, plan->rates[0]);
	struct totals settled = trial_totals(trial);

	for (int start = 0; start < plan->seconds; start += SLICE_SECONDS) {
		double length = MIN(SLICE_SECONDS, plan->seconds - start);
		g_autofree char *key = g_strdup_printf("%d-%gs", start, start + length);

		if (start == SETTLING_SECONDS)
			settled = trial_totals(trial);
		struct totals slice = trial_play(trial, length);

		add_figure(row, key, loss_percent(&slice));
	}
	settled = trial_totals_since(trial, &settled);
	add_loss(row, trial, &settled);
	add_figure(row, "used_kbit/s", settled.sent[NEAR].bytes / 125 / settled.seconds);
}

static int compare_ages(const void *a, const void *b)
{
	const double *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

static double quantile(const GArray *sorted, double share)
{
	return sorted->len ? g_array_index(sorted, double, lround(share * (sorted->len - 1))) : NAN;
}

static void run_client(struct plan *plan, json_object *rows)
{
	plan->repositories = 0;
	plan->streams = !strcmp(plan->variant, "sse");
	struct trial *trial = trial_start(
		plan, workload_of_counters(COUNTERS, COUNTER_RATE * plan->scale, plan->seconds));

	trial->ages = g_array_new(FALSE, FALSE, sizeof(double));
	struct totals totals = trial_play(trial, plan->seconds);
	json_object *row = add_row(rows, trial, plan->rates[0]);

	g_array_sort(trial->ages, compare_ages);
	add_figure(row, "median_s", quantile(trial->ages, 0.5));
	add_figure(row, "p99_s", quantile(trial->ages, 0.99));
	add_figure(row, "worst_s", quantile(trial->ages, 1));
	add_figure(row, "NaN_%", 100 * totals.seconds_nan / totals.seconds);
	add_traffic(row, &totals);
}

static void run_idle(struct plan *plan, json_object *rows)
{
	plan->stale_after = "60s";
	struct trial *trial = trial_start(plan, workload_of_counters(COUNTERS * plan->scale, 0, 0));

	trial_play(trial, MIN(QUIETING_SECONDS, plan->seconds));
	struct totals totals = trial_play(trial, plan->seconds);
	json_object *row = add_row(rows, trial, plan->rates[0]);
	struct sent both = {totals.sent[NEAR].bytes + totals.sent[FAR].bytes,
	                    totals.sent[NEAR].packets + totals.sent[FAR].packets};

	add_figure(row, "NaN_%", 100 * totals.seconds_nan / totals.seconds);
	add_figure(row, "packets/s", both.packets / totals.seconds);
	add_figure(row, "wire_B/s", both.bytes / totals.seconds);
	add_figure(row, "ip_B/s", ip_bytes(both) / totals.seconds);
}

/* A few sensors change at the break, so that a stale copy cannot pass for a recovered one. */
static void run_break(struct plan *plan, json_object *rows)
{
	const double instant = 0.001;
	struct trial *trial =
		trial_start(plan, workload_of_counters(SENSORS * plan->scale,
	                                               CHANGED_SENSORS / instant, instant));

	trial_await_good(trial, QUIETING_SECONDS);
	struct totals before = trial_totals(trial);

	if (!strcmp(plan->variant, "cut")) {
		network_set_cut(&trial->network, true);
		trial_play(trial, plan->seconds);
		network_set_cut(&trial->network, false);
	} else {
		network_reset_connections(((struct process *)trial->servers->pdata[1])->pid);
		trial_play(trial, instant);
	}
	double recovery = trial_await_good(trial, RECOVERY_HOLD_SECONDS);
	struct totals totals = trial_totals_since(trial, &before);
	json_object *row = add_row(rows, trial, plan->rates[0]);

	add_figure(row, "good_after_s", recovery);
	add_figure(row, "NaN_s", totals.seconds_nan);
	add_figure(row, "ip_KB", ip_bytes(totals.sent[NEAR]) / 1000);
	add_figure(row, "back_ip_KB", ip_bytes(totals.sent[FAR]) / 1000);
}

#define BOTH_SYSTEMS .contenders = {{"mosquitto", MOSQUITTO}, {"nearcast", NEARCAST}}

const struct link_case link_cases[] = {
	{"rates", "a repository beyond a thin link; bytes are for each update read", run_rates,
         BOTH_SYSTEMS, .rates = {256, 128, 64, 32, 16}, .seconds = 15},
	{"uplink", "eight repositories beyond one link; loss in % over time, then from 15 s on",
         run_uplink, BOTH_SYSTEMS, .rates = {256}, .seconds = 40},
	{"client", "the age of the values that a stock client reads beyond the link", run_client,
         .contenders = {{"resp", NEARCAST}, {"sse", NEARCAST}}, .rates = {64}, .seconds = 20},
	{"idle", "both directions of a quiet link, at --stale-after 60s", run_idle, BOTH_SYSTEMS,
         .rates = {256}, .seconds = 60},
	{"varying", "a link whose rate changes", run_rates, BOTH_SYSTEMS, .has_phases = true,
         .rates = {256, 32, 256}, .seconds = 15},
	{"break", "500 quiet sensors, of which 10 change as the link breaks", run_break,
         .contenders = {{"reset", NEARCAST}, {"cut", NEARCAST}}, .rates = {256}, .seconds = 3},
	{0},
};

static bool have_same(json_object *row, json_object *other, const char *key)
{
	return !strcmp(row_text(row, key), row_text(other, key));
}

void cases_add_ratios(json_object *rows)
{
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		json_object *row = json_object_array_get_idx(rows, i);

		for (size_t j = 0; j < i; j++) {
			json_object *peer = json_object_array_get_idx(rows, j);
			double peer_loss = row_number(peer, "loss_%");

			if (peer_loss > 0 && !have_same(row, peer, "of") &&
			    have_same(row, peer, "kbit/s") && have_same(row, peer, "phase"))
				add_figure(row, "ratio", row_number(row, "loss_%") / peer_loss);
		}
	}
}
