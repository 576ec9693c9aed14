#include "lab/report/plot.h"

#include "lab/report/html.h"

#include <math.h>

enum { WIDTH = 520, LEFT = 68, RIGHT = 504, TOP = 12, BOTTOM = 262, LEGEND_TOP = 322 };
enum { LONGEST_SHORT_NAME = 24, LEGEND_ROW = 20, MOST_TICKS = 7, MOST_MARKERS = 30, COLOURS = 8 };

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
	double first_pixel;
	double last_pixel;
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

static struct scale scale_of(const struct axis *axis, double first_pixel, double last_pixel)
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
	return (struct scale){axis->is_logarithmic,
	                      floor(low / step) * step,
	                      ceil(high / step) * step,
	                      step,
	                      first_pixel,
	                      last_pixel};
}

static double scale_pixel(const struct scale *scale, double number)
{
	double place = scale->is_logarithmic ? log10(number) : number;

	return scale->first_pixel + (scale->last_pixel - scale->first_pixel) *
	                                    (place - scale->low) / (scale->high - scale->low);
}

static char *tick_label(double number)
{
	if (fabs(number) >= 1e6)
		return g_strdup_printf("%gM", number / 1e6);
	if (fabs(number) >= 1e4)
		return g_strdup_printf("%gk", number / 1e3);
	return g_strdup_printf("%g", number);
}

static void write_tick(const struct scale *scale, double number, bool is_x, GString *out)
{
	g_autofree char *label = tick_label(number);
	double at = scale_pixel(scale, number);

	if (is_x)
		html_append(out,
		            "<path class='grid' d='M%.1f %dV%d'/><text x='%.1f' y='%d'>%s</text>",
		            at, TOP, BOTTOM, at, BOTTOM + 17, label);
	else
		html_append(out,
		            "<path class='grid' d='M%d %.1fH%d'/>"
		            "<text class='end' x='%d' y='%.1f'>%s</text>",
		            LEFT, at, RIGHT, LEFT - 7, at + 4, label);
}

static void write_ticks(const struct scale *scale, bool is_x, GString *out)
{
	long steps = lround((scale->high - scale->low) / scale->step);

	for (long i = 0; i <= steps; i++) {
		double place = scale->low + (double)i * scale->step;
		double number = scale->is_logarithmic ? pow(10, place) : place;

		write_tick(scale, number, is_x, out);
		if (scale->is_logarithmic && i < steps && scale->high - scale->low <= 3) {
			write_tick(scale, 2 * number, is_x, out);
			write_tick(scale, 5 * number, is_x, out);
		}
	}
}

static void write_line(const struct line *line, const struct scale *x, const struct scale *y,
                       GString *out)
{
	const struct point *points = (const struct point *)line->points->data;
	unsigned count = line->points->len;

	g_string_append(out, "<polyline points='");
	for (unsigned i = 0; i < count; i++)
		html_append(out, "%.1f,%.1f ", scale_pixel(x, points[i].x),
		            scale_pixel(y, points[i].y));
	g_string_append(out, "'/>");
	for (unsigned i = 0; i < count && count <= MOST_MARKERS; i++)
		html_append(
			out,
			"<circle cx='%.1f' cy='%.1f' r='3.5'><title>%s: %g at %g</title></circle>",
			scale_pixel(x, points[i].x), scale_pixel(y, points[i].y), line->name,
			points[i].y, points[i].x);
}

static unsigned legend_columns(const struct plot *plot)
{
	for (unsigned i = 0; i < plot->lines->len; i++)
		if (strlen(((const struct line *)plot->lines->pdata[i])->name) > LONGEST_SHORT_NAME)
			return 1;
	return 2;
}

static void write_legend_entry(const struct line *line, unsigned place, unsigned columns,
                               GString *out)
{
	unsigned x = LEFT + place % columns * ((RIGHT - LEFT) / columns);
	unsigned y = LEGEND_TOP + place / columns * LEGEND_ROW;

	html_append(out,
	            "<polyline points='%u,%u %u,%u'/><text class='start' x='%u' y='%u'>%s</text>",
	            x, y, x + 20, y, x + 27, y + 4, line->name);
}

void plot_write_svg(const struct plot *plot, GString *out)
{
	struct scale x = scale_of(&plot->x, LEFT, RIGHT), y = scale_of(&plot->y, BOTTOM, TOP);
	unsigned legend_entries = plot->lines->len > 1 ? plot->lines->len : 0;
	unsigned columns = legend_columns(plot);
	unsigned legend_rows = (legend_entries + columns - 1) / columns;

	html_append(out, "<svg role='img' aria-label='%s against %s' viewBox='0 0 %d %u'>",
	            plot->y.label, plot->x.label, WIDTH,
	            LEGEND_TOP - 10 + legend_rows * LEGEND_ROW);
	write_ticks(&x, true, out);
	write_ticks(&y, false, out);
	html_append(out, "<text x='%d' y='%d'>%s</text>", (LEFT + RIGHT) / 2, BOTTOM + 38,
	            plot->x.label);
	html_append(out, "<text transform='translate(12 %d) rotate(-90)'>%s</text>\n",
	            (TOP + BOTTOM) / 2, plot->y.label);
	for (unsigned i = 0; i < plot->lines->len; i++) {
		html_append(out, "<g class='colour%u'>", i % COLOURS);
		write_line(plot->lines->pdata[i], &x, &y, out);
		if (i < legend_entries)
			write_legend_entry(plot->lines->pdata[i], i, columns, out);
		g_string_append(out, "</g>\n");
	}
	g_string_append(out, "</svg>\n");
}
