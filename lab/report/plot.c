#include "lab/report/plot.h"

#include "lab/report/html.h"

#include <math.h>

enum { MOST_TICKS = 7, MOST_MARKERS = 30, MOST_LINES = HTML_COLOURS * HTML_DASHES };

struct point {
	double x;
	double y;
};

struct line {
	char *name;
	GArray *points;
};

struct axis {
	char *label;
	bool is_logarithmic;
	double least;
	double most;
};

struct plot {
	struct axis x;
	struct axis y;
	GPtrArray *lines;
};

/* An axis laid out. `low`, `high` and `step` are in powers of ten if it is logarithmic. */
struct scale {
	bool is_logarithmic;
	double low;
	double high;
	double step;
	bool is_x;
};

static void line_free(void *data)
{
	struct line *line = data;

	g_free(line->name);
	g_array_unref(line->points);
	g_free(line);
}

static struct axis axis_new(struct plot_axis axis)
{
	return (struct axis){g_strdup(axis.label), axis.is_logarithmic, INFINITY, -INFINITY};
}

struct plot *plot_new(struct plot_axis x, struct plot_axis y)
{
	struct plot *plot = g_new(struct plot, 1);

	*plot = (struct plot){axis_new(x), axis_new(y), g_ptr_array_new_with_free_func(line_free)};
	return plot;
}

void plot_free(struct plot *plot)
{
	g_free(plot->x.label);
	g_free(plot->y.label);
	g_ptr_array_unref(plot->lines);
	g_free(plot);
}

static struct line *line_named(struct plot *plot, const char *name)
{
	struct line *line;

	for (unsigned i = 0; i < plot->lines->len; i++) {
		line = plot->lines->pdata[i];
		if (g_str_equal(line->name, name))
			return line;
	}
	line = g_new(struct line, 1);
	*line = (struct line){g_strdup(name), g_array_new(FALSE, FALSE, sizeof(struct point))};
	g_ptr_array_add(plot->lines, line);
	return line;
}

static bool axis_can_show(const struct axis *axis, double number)
{
	return isfinite(number) && (number > 0 || !axis->is_logarithmic);
}

static void axis_include(struct axis *axis, double number)
{
	axis->least = fmin(axis->least, number);
	axis->most = fmax(axis->most, number);
}

void plot_add(struct plot *plot, const char *line, double x, double y)
{
	GArray *points = line_named(plot, line)->points;

	if (!axis_can_show(&plot->x, x) || !axis_can_show(&plot->y, y))
		return;
	axis_include(&plot->x, x);
	axis_include(&plot->y, y);

	unsigned place = points->len;

	while (place > 0 && g_array_index(points, struct point, place - 1).x > x)
		place--;
	g_array_insert_vals(points, place, &(struct point){x, y}, 1);
}

/* The smallest of 1, 2 or 5 times a power of ten that is at least `number`. */
static double round_step(double number)
{
	double power = pow(10, floor(log10(number)));
	double digit = number / power;

	return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static struct scale scale_of(const struct axis *axis, bool is_x)
{
	bool is_empty = axis->least > axis->most;
	double least = is_empty ? 1 : axis->least, most = is_empty ? 1 : axis->most;
	double low = axis->is_logarithmic ? log10(least) : fmin(least, 0);
	double high = axis->is_logarithmic ? log10(most) : fmax(most, 0);

	if (high == low)
		high = low + 1;
	double step = round_step((high - low) / (MOST_TICKS - 1));

	if (axis->is_logarithmic)
		step = fmax(step, 1);
	return (struct scale){axis->is_logarithmic, floor(low / step) * step,
	                      ceil(high / step) * step, step, is_x};
}

/*
 * Places are percentages of the plot, from its top left corner. So it fits any width, and its text
 * keeps its size.
 */
static double scale_place(const struct scale *scale, double number)
{
	double position = scale->is_logarithmic ? log10(number) : number;
	double percent = 100 * (position - scale->low) / (scale->high - scale->low);

	return scale->is_x ? percent : 100 - percent;
}

static char *tick_label(double number)
{
	if (fabs(number) >= 1e6)
		return g_strdup_printf("%gM", number / 1e6);
	if (fabs(number) >= 1e4)
		return g_strdup_printf("%gk", number / 1e3);
	return g_strdup_printf("%g", number);
}

static void write_tick(const struct scale *scale, double number, GString *out)
{
	g_autofree char *label = tick_label(number);
	double at = scale_place(scale, number);

	if (scale->is_x)
		html_append(out,
		            "<line class='grid' x1='%.2f%%' x2='%.2f%%' y2='100%%'/>"
		            "<text x='%.2f%%' y='100%%' dy='17'>%s</text>",
		            at, at, at, label);
	else
		html_append(out,
		            "<line class='grid' x2='100%%' y1='%.2f%%' y2='%.2f%%'/>"
		            "<text class='end' x='-7' y='%.2f%%' dy='4'>%s</text>",
		            at, at, at, label);
}

static void write_ticks(const struct scale *scale, GString *out)
{
	long steps = lround((scale->high - scale->low) / scale->step);
	/* A phone has less room across than down. */
	bool has_room = scale->high - scale->low <= (scale->is_x ? 2 : 3);

	for (long i = 0; i <= steps; i++) {
		double position = scale->low + (double)i * scale->step;
		double number = scale->is_logarithmic ? pow(10, position) : position;

		write_tick(scale, number, out);
		if (scale->is_logarithmic && i < steps && has_room) {
			write_tick(scale, 2 * number, out);
			write_tick(scale, 5 * number, out);
		}
	}
}

/* Once the colours have run out, they come again with another dash. */
static void open_line_group(unsigned number, GString *out)
{
	html_append(out, "<g class='colour%u dash%u'>", number % HTML_COLOURS,
	            number / HTML_COLOURS);
}

static void write_line(const struct line *line, const struct scale *x, const struct scale *y,
                       GString *out)
{
	const struct point *points = (const struct point *)line->points->data;
	unsigned count = line->points->len;

	/* A polyline takes no percentages, so it is stretched instead. */
	g_string_append(out,
	                "<svg viewBox='0 0 100 100' preserveAspectRatio='none'><polyline points='");
	for (unsigned i = 0; i < count; i++)
		html_append(out, "%.2f,%.2f ", scale_place(x, points[i].x),
		            scale_place(y, points[i].y));
	g_string_append(out, "'/></svg>");
	for (unsigned i = 0; i < count && count <= MOST_MARKERS; i++)
		html_append(out,
		            "<circle cx='%.2f%%' cy='%.2f%%' r='3.5'><title>%s: %g at "
		            "%g</title></circle>",
		            scale_place(x, points[i].x), scale_place(y, points[i].y), line->name,
		            points[i].y, points[i].x);
}

static void write_key(const struct plot *plot, GString *out)
{
	g_string_append(out, "<ul class='key'>");
	for (unsigned i = 0; i < MIN(plot->lines->len, MOST_LINES); i++) {
		open_line_group(i, g_string_append(out, "<li><svg>"));
		html_append(out, "<polyline points='0,7 28,7'/></g></svg>%s",
		            ((const struct line *)plot->lines->pdata[i])->name);
	}
	if (plot->lines->len > MOST_LINES)
		html_append(out, "<li>%u more are only in the table",
		            plot->lines->len - MOST_LINES);
	g_string_append(out, "</ul>\n");
}

void plot_write_html(const struct plot *plot, GString *out)
{
	struct scale x = scale_of(&plot->x, true), y = scale_of(&plot->y, false);

	html_append(out,
	            "<p class='axis'>%s</p><div class='plot'><svg role='img' aria-label='%s "
	            "against %s'>",
	            plot->y.label, plot->y.label, plot->x.label);
	write_ticks(&x, out);
	write_ticks(&y, out);
	for (unsigned i = 0; i < MIN(plot->lines->len, MOST_LINES); i++) {
		open_line_group(i, out);
		write_line(plot->lines->pdata[i], &x, &y, out);
		g_string_append(out, "</g>\n");
	}
	html_append(out, "</svg></div><p class='axis across'>%s</p>\n", plot->x.label);
	if (plot->lines->len > 1)
		write_key(plot, out);
}
