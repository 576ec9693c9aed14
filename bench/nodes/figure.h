/* The figures that follow from a load's outcome. */
#pragma once

#include "bench/nodes/load.h"

enum figure {
	FIGURE_NONE,
	DELIVERY_RATE,
	WALL_RATE,
	ARRIVED_PERCENT,
	CPU_PERCENT,
	P99_LATENCY,
	UPDATE_CPU,
	UPDATE_BYTES,
	SUBSCRIBER_MEMORY,
	/* Of the set-up, for each item, subscription or repository: whichever are the most. */
	SETUP_CPU,
	SETUP_MEMORY,
	SETUP_TIME,
};

struct figure_kind {
	const char *heading;
	bool more_is_better;
};

extern const struct figure_kind figure_kinds[];

double figure_of(enum figure figure, const struct outcome *outcome, const struct shape *shape);
