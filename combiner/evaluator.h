/* Has query/ work out a function that keeps state, with a formula's operands as its items. */
#pragma once

#include "combiner/formula.h"

struct evaluator;

struct evaluator *evaluator_new(struct formula *formula, struct sample_room *room, GError **error);
void evaluator_free(struct evaluator *evaluator);

/* Sets the formula's value. Its operands must be computed. */
void evaluator_compute(struct evaluator *evaluator, nanos now);
nanos evaluator_deadline(const struct evaluator *evaluator);

/*
 * Whether the call's own operands are the inputs. In a fusion, the inputs are the operands of its
 * sensors.
 */
static inline bool evaluator_reads_operands(const struct expression *call)
{
	return !operation_fuses(call->operation) && !operation_is_fusion_metric(call->operation);
}
