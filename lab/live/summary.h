/* What a live run found, as figures and tables. The caller releases each with json_object_put(). */
#pragma once

#include "lab/live/live.h"

/* The run's main figures, as one row. */
json_object *summary_figures(const struct live_plan *plan, const struct live_result *result);

/* A row for each level that has clients, and one for each kind of tolerance. */
json_object *summary_by_level(const struct live_plan *plan, const struct live_result *result);
json_object *summary_by_tolerance(const struct live_plan *plan, const struct live_result *result);

/* Saves the figures and tables as an HTML page, with plots and a drawing of the overlay. */
bool summary_save_report(const struct live_plan *plan, const struct live_result *result,
                         const char *introduction, const char *path, GError **error);
