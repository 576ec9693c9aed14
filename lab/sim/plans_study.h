/* The experiment on placing queries, as a part of the report that `reproduce` writes. */
#pragma once

#include "lab/report/report.h"

#define PLANS_STUDY_TITLE "Placing queries over several sources"

enum { PLANS_STUDY_NETWORKS = 10 };

/*
 * Adds the study to the report, and a line to `finding` for each result. On the first `deployments`
 * networks, the queries also run on whole nodes.
 */
void plans_study(uint32_t seed, unsigned deployments, struct report *report, GString *finding);
