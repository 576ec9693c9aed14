/*
 * Keeps a live overlay in churn, and then checks that memory stayed flat, that the promise holds,
 * and that every node ends cleanly, which under ASan means without a leak.
 */
#include "bench/soak/readers.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/value/duration.h"
#include "lab/live/counters.h"

#include <inttypes.h>

enum {
	REPOSITORIES = 8,
	LASTING_NODES = 3, /* the source and two repositories stay, to have their memory watched */
	TICKS_PER_REPLACEMENT = 50,
	ALLOWED_GROWTH_PERCENT = 5,
};

#define TICK (20 * MILLISECOND)

/* A low degree makes the overlay deep, so that a repository that goes has dependents. */
static const char *const repository_options[] = {"--degree", "3", NULL};

struct soak {
	struct cluster *cluster;
	struct loop *loop;
	struct readers *readers;
	GRand *random;
	unsigned joins;
	size_t midway_bytes[LASTING_NODES];
};

static bool add_repository(struct soak *soak, GError **error)
{
	g_autofree char *name = g_strdup_printf("r%u", ++soak->joins);

	return cluster_join(soak->cluster, name, repository_options, error);
}

static bool replace_repository(struct soak *soak, GError **error)
{
	guint number = (guint)g_rand_int_range(soak->random, LASTING_NODES, REPOSITORIES + 1);
	struct process *leaver = cluster_node(soak->cluster, number);

	/* Check first that the node still answers, since killing it would hide an earlier crash. */
	json_object_put(counters_of_node(soak->loop, leaver));
	if (!loop_check(soak->loop, NULL))
		return process_explain_failure(leaver, error);
	if (g_rand_boolean(soak->random) && !process_terminate(leaver, error))
		return false;
	g_ptr_array_remove_index(soak->cluster->nodes, number);
	return add_repository(soak, error);
}

static bool churn(struct soak *soak, nanos duration, double progress, GError **error)
{
	nanos start = loop_now();

	for (unsigned tick = 1; loop_now() - start < duration; tick++) {
		terminal_progress("soaking",
		                  progress + (double)(loop_now() - start) / (double)duration / 2);
		readers_publish(soak->readers);
		readers_replace_one(soak->readers);
		if (!loop_run_until(soak->loop, loop_now() + TICK))
			return loop_conclude(soak->loop, error);
		if (tick % TICKS_PER_REPLACEMENT == 0 && !replace_repository(soak, error))
			return false;
	}
	terminal_progress_end();
	return true;
}

static bool check_memory(const struct soak *soak, GError **error)
{
	bool is_flat = true;

	for (size_t i = 0; i < LASTING_NODES; i++) {
		const struct process *node = cluster_node(soak->cluster, i);
		size_t midway = soak->midway_bytes[i], last = process_resident_bytes(node);

		printf("%s: %zu KB midway, %zu KB at the end\n", node->name, midway >> 10,
		       last >> 10);
		is_flat &= last * 100 <= midway * (100 + ALLOWED_GROWTH_PERCENT);
	}
	return is_flat || error_set(error, "memory grew by more than %d%%", ALLOWED_GROWTH_PERCENT);
}

static bool check_promise(const struct soak *soak, GError **error)
{
	counters_await_drain(soak->loop, soak->cluster,
	                     &(struct drain){0, DRAIN_PATIENCE, readers_violations, soak->readers});
	size_t violations = readers_violations(soak->readers);

	printf("%u repositories joined, %" PRIu64 " deliveries, %zu copies wrong at the end\n",
	       soak->joins, readers_deliveries(soak->readers), violations);
	return loop_check(soak->loop, error) &&
	       (violations == 0 || error_set(error, "the promise is broken"));
}

static bool endure(struct soak *soak, nanos duration, GError **error)
{
	while (soak->joins < REPOSITORIES)
		if (!add_repository(soak, error))
			return false;
	for (size_t i = 0; i < LASTING_NODES; i++)
		loop_watch(soak->loop, cluster_node(soak->cluster, i));
	soak->readers = readers_new(soak->loop, soak->cluster, soak->random);
	if (!churn(soak, duration / 2, 0, error))
		return false;
	for (size_t i = 0; i < LASTING_NODES; i++)
		soak->midway_bytes[i] = process_resident_bytes(cluster_node(soak->cluster, i));
	return churn(soak, duration / 2, 0.5, error) && check_promise(soak, error) &&
	       check_memory(soak, error);
}

static bool stop_all(const struct cluster *cluster, GError **error)
{
	for (guint i = cluster->nodes->len; i-- > 0;)
		if (!process_terminate(cluster_node(cluster, i), error))
			return false;
	return true;
}

int main(int count, char **words)
{
	GError *error = NULL;
	nanos duration;

	if (count < 3) {
		terminal_note("usage: soak NEARCAST DURATION [OPTION OF THE SOURCE]...");
		return EXIT_USAGE;
	}
	if (!duration_parse(words[2], strlen(words[2]), &duration, &error))
		return terminal_fail(error);
	struct cluster *cluster = cluster_start(words[1], (const char *const *)words + 3, &error);

	if (!cluster)
		return terminal_fail(error);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct soak soak = {.cluster = cluster, .loop = loop_new(), .random = random};
	bool has_passed = endure(&soak, duration, &error);

	g_clear_pointer(&soak.readers, readers_free);
	loop_free(soak.loop);
	has_passed = has_passed && stop_all(cluster, &error);
	cluster_free(cluster);
	return has_passed ? EXIT_SUCCESS : terminal_fail(error);
}
