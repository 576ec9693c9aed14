#include "bench/nodes/figure.h"

const struct figure_kind figure_kinds[] = {
	[DELIVERY_RATE] = {"M deliveries/CPU-s", true},
	[WALL_RATE] = {"M deliveries/s", true},
	[ARRIVED_PERCENT] = {"% arrived", true},
	[CPU_PERCENT] = {"% CPU", false},
	[P99_LATENCY] = {"p99 ms", false},
	[UPDATE_CPU] = {"CPU us/update", false},
	[UPDATE_BYTES] = {"KB out/update", false},
	[SUBSCRIBER_MEMORY] = {"KB/subscriber", false},
	[SETUP_CPU] = {"CPU us each", false},
	[SETUP_MEMORY] = {"KB each", false},
	[SETUP_TIME] = {"elapsed ms each", false},
};

double figure_of(enum figure figure, const struct outcome *outcome, const struct shape *shape)
{
	unsigned subscriptions = shape->subscribers * shape->items_per_subscriber;
	double units = shape->joining ? shape->joining : MAX(shape->items, subscriptions);
	const double figures[] = {
		[DELIVERY_RATE] = outcome->deliveries / outcome->cpu_seconds / 1e6,
		[WALL_RATE] = outcome->deliveries / outcome->wall_seconds / 1e6,
		[ARRIVED_PERCENT] = outcome->deliveries / outcome->owed * 100,
		[CPU_PERCENT] = outcome->cpu_seconds / outcome->wall_seconds * 100,
		[P99_LATENCY] = outcome->p99_milliseconds,
		[UPDATE_CPU] = outcome->cpu_seconds / outcome->updates * 1e6,
		[UPDATE_BYTES] = outcome->bytes / outcome->updates / 1024,
		[SUBSCRIBER_MEMORY] = outcome->subscriber_bytes / shape->subscribers / 1024,
		[SETUP_CPU] = outcome->setup_cpu_seconds / units * 1e6,
		[SETUP_MEMORY] = outcome->setup_bytes / units / 1024,
		[SETUP_TIME] = outcome->wall_seconds / units * 1e3,
	};

	return figures[figure];
}
