/* Plots to go in a report. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct plot;

struct plot_axis {
	const char *label;
	bool is_logarithmic; /* points at or below 0 are then left out */
};

/* Texts are copied, here and below. */
struct plot *plot_new(struct plot_axis x, struct plot_axis y);
void plot_free(struct plot *plot);

typedef struct plot plot_type;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plot_type, plot_free)

/* Adds a point to the line of that name, which is made if it is new. Any order will do. */
void plot_add(struct plot *plot, const char *line, double x, double y);

/* Writes the plot with the names of its axes, and a key if it has several lines. */
void plot_write_html(const struct plot *plot, GString *out);
