/* One HTML page that needs no other file and runs no script. All texts are taken as plain text. */
#pragma once

#include "common/error.h"
#include "lab/fidelity.h"
#include "lab/report/drawing.h"
#include "lab/report/plot.h"
#include "lab/report/results.h"

struct report;

struct report *report_new(const char *title);
void report_free(struct report *report);

typedef struct report report_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(report_type, report_free)

/* These functions add to the end of the page, and keep nothing that they are given. */
void report_heading(struct report *report, const char *text);
void report_paragraph(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A list with an entry for each line. Every line ends with a newline. */
void report_list(struct report *report, const char *lines);
/* A row's values, each as a tile. */
void report_figures(struct report *report, json_object *row);
/* A long table is folded away under its caption, if plots have come before it. */
void report_table(struct report *report, const char *caption, json_object *results);
/* Plots and drawings that follow each other stand side by side. */
void report_plot(struct report *report, const char *caption, const struct plot *plot);
void report_drawing(struct report *report, const char *caption, const struct drawing *drawing);
/* Plots of the loss over time and of how it is spread among `readers`, such as "clients". */
void report_fidelity(struct report *report, const struct fidelity *fidelity, const char *readers);

bool report_save(struct report *report, const char *path, GError **error);
