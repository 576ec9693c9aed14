#include "lab/report/report.h"

#include "lab/output.h"
#include "lab/report/html.h"

#include <math.h>

enum { LONGEST_OPEN_TABLE = 8 };

/* The style sheet, which plots and drawings use too. Its colours suit colour-blind readers. */
static const char style[] =
	":root{color-scheme:light dark;--ink:#1c2430;--soft:#566173;--rule:#e1e5ec;--page:#f6f7f9;"
	"--card:#fff}\n"
	"@media(prefers-color-scheme:dark){:root{--ink:#e6eaf0;--soft:#a3adbd;--rule:#303846;"
	"--page:#12161d;--card:#1a202a}}\n"
	"body{font:16px/1.55 system-ui,sans-serif;color:var(--ink);background:var(--page);"
	"max-width:1120px;margin:0 auto;padding:24px 20px 60px}\n"
	"h1{font-size:2rem;line-height:1.2}h2{margin:44px 0 8px}p{max-width:52em}\n"
	"p,li,figcaption{overflow-wrap:anywhere}\n"
	"figure,dl div{background:var(--card);border:1px solid var(--rule);border-radius:8px;"
	"margin:0;padding:12px 16px}\n"
	".figures,dl{display:grid;gap:14px;margin:16px 0}\n"
	".figures{grid-template-columns:repeat(auto-fill,minmax(min(440px,100%),1fr))}\n"
	"dl{grid-template-columns:repeat(auto-fill,minmax(min(200px,45%),1fr))}\n"
	"dt,summary{color:var(--soft);font-size:.875rem}summary{cursor:pointer}\n"
	"dd{margin:0;font-size:min(1.5rem,4.6vw);font-weight:600;overflow-wrap:anywhere}\n"
	"figcaption{font-weight:600;margin-bottom:8px}\n"
	"details{overflow-x:auto;margin:8px 0}\n"
	"table{border-collapse:collapse;font-size:.875rem;font-variant-numeric:tabular-nums}\n"
	"td,th{padding:3px 10px;text-align:right;border-bottom:1px solid var(--rule)}\n"
	"svg{overflow:visible}\n"
	".plot{padding:10px 16px 22px 50px}.plot>svg{display:block;width:100%;height:250px}\n"
	".drawing{display:block;width:100%;aspect-ratio:1;margin-bottom:12px}\n"
	".axis,.key{color:var(--soft);font-size:.8125rem;margin:0}.across{text-align:center}\n"
	".key{display:flex;flex-wrap:wrap;gap:2px 16px;list-style:none;padding:8px 0 0}\n"
	".key svg{width:28px;height:14px;margin-right:6px;vertical-align:middle}\n"
	"text{font-size:12.5px;fill:var(--soft);text-anchor:middle}\n"
	".end{text-anchor:end}\n"
	".halo{fill:var(--ink);stroke:var(--card);stroke-width:3;paint-order:stroke}\n"
	".grid{stroke:var(--rule)}.link{stroke:var(--soft);opacity:.7}.further{opacity:.15}\n"
	".key .further{opacity:.3}.idle{stroke-dasharray:2 4}\n"
	"polyline{fill:none;stroke:currentColor;stroke-width:2.2;stroke-linejoin:round;"
	"vector-effect:non-scaling-stroke}\n"
	".dash1 polyline{stroke-dasharray:8 4}.dash2 polyline{stroke-dasharray:2 3}"
	".dash3 polyline{stroke-dasharray:9 3 2 3}\n"
	"circle{fill:currentColor;stroke:var(--card)}\n"
	".colour0{color:#0072b2}.colour1{color:#d55e00}.colour2{color:#009e73}"
	".colour3{color:#cc79a7}.colour4{color:#e69f00}.colour5{color:#56b4e9}"
	".colour6{color:#8b6bd1}.colour7{color:#888}\n";

struct report {
	GString *page;
	bool is_among_figures;
	bool has_plots;
};

struct report *report_new(const char *title)
{
	struct report *report = g_new0(struct report, 1);

	report->page = g_string_new("<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
	                            "<meta name='viewport' content='width=device-width'>\n");
	html_append(report->page, "<title>%s</title>\n", title);
	g_string_append_printf(report->page, "<style>\n%s</style>\n", style);
	html_append(report->page, "<h1>%s</h1>\n", title);
	return report;
}

void report_free(struct report *report)
{
	g_string_free(report->page, TRUE);
	g_free(report);
}

static GString *page_for(struct report *report, bool is_figure)
{
	if (is_figure != report->is_among_figures)
		g_string_append(report->page, is_figure ? "<div class='figures'>\n" : "</div>\n");
	report->is_among_figures = is_figure;
	return report->page;
}

void report_heading(struct report *report, const char *text)
{
	html_append(page_for(report, false), "<h2>%s</h2>\n", text);
}

void report_paragraph(struct report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	html_append(page_for(report, false), "<p>%s</p>\n", text);
}

void report_list(struct report *report, const char *lines)
{
	GString *page = page_for(report, false);
	g_auto(GStrv) entries = g_strsplit(lines, "\n", -1);

	g_string_append(page, "<ul>\n");
	for (char **entry = entries; *entry && **entry; entry++)
		html_append(page, "<li>%s</li>\n", *entry);
	g_string_append(page, "</ul>\n");
}

void report_figures(struct report *report, json_object *row)
{
	GString *page = page_for(report, false);
	json_object_iter cell;

	g_string_append(page, "<dl>\n");
	json_object_object_foreachC(row, cell)
	{
		g_autofree char *label = key_label(cell.key);

		html_append(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", label,
		            row_text(row, cell.key));
	}
	g_string_append(page, "</dl>\n");
}

void report_table(struct report *report, const char *caption, json_object *results)
{
	bool is_folded =
		report->has_plots && json_object_array_length(results) > LONGEST_OPEN_TABLE;

	html_append(page_for(report, false), "<details%s><summary>%s</summary>\n",
	            is_folded ? "" : " open", caption);
	results_write_html(results, report->page);
	g_string_append(report->page, "</details>\n");
}

static GString *begin_figure(struct report *report, const char *caption)
{
	html_append(page_for(report, true), "<figure><figcaption>%s</figcaption>\n", caption);
	return report->page;
}

void report_plot(struct report *report, const char *caption, const struct plot *plot)
{
	report->has_plots = true;
	plot_write_html(plot, begin_figure(report, caption));
	g_string_append(report->page, "</figure>\n");
}

void report_drawing(struct report *report, const char *caption, const struct drawing *drawing)
{
	drawing_write_html(drawing, begin_figure(report, caption));
	g_string_append(report->page, "</figure>\n");
}

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

void report_fidelity(struct report *report, const struct fidelity *fidelity, const char *readers)
{
	const struct plot_axis loss = {.label = "fidelity loss, %"};
	g_autofree char *ranked =
		g_strdup_printf("%s by rank, from the best served to the worst", readers);
	g_autofree char *caption = g_strdup_printf("Loss among the %s", readers);
	g_autoptr(GArray) losses = fidelity_reader_losses(fidelity);
	g_autoptr(plot_type) over_time =
		plot_new((struct plot_axis){.label = "time, % of the run"}, loss);
	g_autoptr(plot_type) by_reader = plot_new((struct plot_axis){.label = ranked}, loss);
	double timeline[FIDELITY_SLICES];

	fidelity_timeline(fidelity, timeline);
	for (int slice = 0; slice < FIDELITY_SLICES; slice++)
		plot_add(over_time, "loss", 100 * (slice + 0.5) / FIDELITY_SLICES, timeline[slice]);
	report_plot(report, "Loss over time", over_time);

	for (unsigned i = losses->len; i-- > 0;)
		if (isnan(g_array_index(losses, double, i)))
			g_array_remove_index_fast(losses, i);
	g_array_sort(losses, compare_doubles);
	for (unsigned i = 0; i < losses->len; i++)
		plot_add(by_reader, "loss", i + 1, g_array_index(losses, double, i));
	report_plot(report, caption, by_reader);
}

bool report_save(struct report *report, const char *path, GError **error)
{
	return output_save(path, page_for(report, false), error);
}
