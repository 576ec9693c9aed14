/*
 * The experiments of Shah, Ramamritham and Shenoy, "Maintaining Coherency of Dynamic Data in
 * Cooperating Repositories" (VLDB 2002), as sweeps; and what their results show.
 */
#pragma once

#include "lab/report/report.h"

enum { STUDY_MOST_AXES = 3, STUDY_MOST_FIGURES = 2 };

struct study_figure {
	const char *caption;
	const char *key; /* plotted against the degree; "degree" itself plots each line's best */
};

struct study {
	const char *title;
	const char *claim;
	/* "OPTION=A,B,...", over the published baseline; the last is the degree. Ends with NULL. */
	const char *axes[STUDY_MOST_AXES + 1];
	const char *line_key; /* what tells the lines of a plot apart */
	struct study_figure figures[STUDY_MOST_FIGURES + 1];
	void (*find)(const struct study *study, json_object *results, GString *finding);
};

/* The list ends with a study that has no title. */
extern const struct study paper_studies[];

/* Says what the results show, in a line for each finding. */
void study_find(const struct study *study, json_object *results, GString *finding);

/* Adds the claim, the findings, the plots, the settings and the table. */
void study_report(const struct study *study, json_object *results, const char *settings,
                  struct report *report);
