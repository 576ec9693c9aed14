/* Each of these changes a policy so that it follows one algorithm. */
#pragma once

#include "core/state/policy.h"

void use_fifo_queue(struct policy *policy);
void use_in_place_queue(struct policy *policy);
void use_linecutting_queue(struct policy *policy);
void use_random_shedding(struct policy *policy);
void use_naive_filter(struct policy *policy);
void use_source_tagging(struct policy *policy);
