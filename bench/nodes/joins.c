#include "bench/nodes/joins.h"

#include <signal.h>

enum { REST_MICROSECONDS = 200000, SETTLING_SECONDS = 3 };
#define RESTING_CPU_SECONDS 0.005

static void await_rest(const struct broker *broker)
{
	double before, after = broker_usage(broker).cpu_seconds;

	do {
		before = after;
		g_usleep(REST_MICROSECONDS);
		after = broker_usage(broker).cpu_seconds;
	} while (after - before > RESTING_CPU_SECONDS);
}

/*
 * Starting a process takes far longer than a join, so the source is paused until all repositories
 * are waiting for it. Otherwise they would join one by one, and the source's CPU time would include
 * serving the early ones meanwhile.
 */
static bool line_up(unsigned count, const struct broker *broker, GError **error)
{
	static const char *const options[] = {"--want=A@0.1",
	                                      "--want=B@0.2",
	                                      "--want=C@0.3",
	                                      "--want=D@0.4",
	                                      "--want=E@0.5",
	                                      "--stale-after=1m",
	                                      NULL};
	const struct process *source = cluster_node(broker->cluster, 0);

	kill(source->pid, SIGSTOP);
	for (unsigned i = 1; i <= count; i++) {
		g_autofree char *name = g_strdup_printf("r%u", i);

		if (!cluster_begin_join(broker->cluster, name, options, error))
			return false;
	}
	await_rest(broker);
	kill(source->pid, SIGCONT);
	return true;
}

bool joins_run(const struct shape *shape, const struct broker *broker, struct outcome *outcome,
               GError **error)
{
	const struct process *source = cluster_node(broker->cluster, 0);
	struct usage empty = broker_usage(broker);

	if (!line_up(shape->joining, broker, error))
		return false;
	gint64 start = g_get_monotonic_time();

	if (!cluster_await_joins(broker->cluster, error))
		return false;
	gint64 took = g_get_monotonic_time() - start;

	/* The layout goes on improving their trees, which is part of the cost. */
	g_usleep(SETTLING_SECONDS * G_USEC_PER_SEC);
	*outcome = (struct outcome){
		.wall_seconds = (double)took / G_TIME_SPAN_SECOND,
		.setup_cpu_seconds = process_cpu_seconds(source) - empty.cpu_seconds,
		.setup_bytes = (double)process_resident_bytes(source) - empty.bytes,
	};
	return true;
}
