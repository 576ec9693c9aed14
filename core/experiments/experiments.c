#include "core/experiments/experiments.h"

#include "core/experiments/algorithms.h"

struct policy experiments_choose_policy(const struct node_options *options, enum tagging tagging)
{
	struct policy policy = {.ignores_overload = options->shedding != SHEDDING_CHEAPEST};

	if (options->queue == QUEUE_FIFO)
		use_fifo_queue(&policy);
	if (options->queue == QUEUE_IN_PLACE)
		use_in_place_queue(&policy);
	if (options->queue == QUEUE_LINECUTTING)
		use_linecutting_queue(&policy);
	if (options->shedding == SHEDDING_RANDOM)
		use_random_shedding(&policy);
	if (options->naive_filter)
		use_naive_filter(&policy);
	if (tagging == TAGGING_SOURCE)
		use_source_tagging(&policy);
	return policy;
}
