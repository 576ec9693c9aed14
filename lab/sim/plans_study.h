/* The experiment on placing queries, as a part of the report that `reproduce` writes. */
#pragma once

#include "lab/report/report.h"

#define PLANS_STUDY_TITLE "Placing queries over several sources"

/* Adds a line to `finding` for each thing found. */
void plans_study(uint32_t seed, struct report *report, GString *finding);
