/* Writes the CSV files of a scenario's folder. */
#include "formats/csv/table.h"
#include "lab/output.h"
#include "lab/scenario/files.h"

#include <errno.h>
#include <glib/gstdio.h>

const struct file_format sources_format = {"sources.csv", {"source", "owns"}};
const struct file_format delays_format = {"delays.csv", {"from", "to", "ms"}};
const struct file_format interests_format = {"interests.csv", {"repository", "item", "tolerance"}};
const struct file_format uplinks_format = {"uplinks.csv", {"node", "rate"}};

typedef void rows_writer(const struct scenario *scenario, GString *out);

static void write_row(GString *out, const char *first, const char *second, const char *third)
{
	table_append_cell(out, span_of(first));
	g_string_append_c(out, ',');
	table_append_cell(out, span_of(second));
	g_string_append_printf(out, ",%s\n", third);
}

static void write_delays(const struct scenario *scenario, GString *out)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	for (unsigned a = 0; a < scenario->names->len; a++)
		for (unsigned b = a + 1; b < scenario->names->len; b++)
			write_row(out, node_name(scenario, a), node_name(scenario, b),
			          g_ascii_formatd(text, sizeof(text), "%.11g",
			                          (double)scenario_delay(scenario, a, b) /
			                                  MILLISECOND));
}

static void write_interests(const struct scenario *scenario, GString *out)
{
	for (unsigned i = 0; i < scenario->interests->len; i++) {
		const struct interest *interest = scenario_interest(scenario, i);

		write_row(out, node_name(scenario, interest->node), interest->item,
		          interest->tolerance_text);
	}
}

static void write_uplinks(const struct scenario *scenario, GString *out)
{
	for (unsigned node = 0; node < scenario->names->len; node++) {
		if (scenario_uplink(scenario, node) == 0)
			continue;
		table_append_cell(out, span_of(node_name(scenario, node)));
		g_string_append_printf(out, ",%.0fbit\n", 8 * scenario_uplink(scenario, node));
	}
}

static void write_sources(const struct scenario *scenario, GString *out)
{
	for (unsigned source = 0; source < scenario_source_count(scenario); source++) {
		for (const char *const *each = scenario_prefixes(scenario, source); *each; each++) {
			table_append_cell(out, span_of(node_name(scenario, source)));
			g_string_append_c(out, ',');
			table_append_cell(out, span_of(**each ? *each : THE_REST));
			g_string_append_c(out, '\n');
		}
	}
}

static bool write_file(const struct scenario *scenario, const struct file_format *format,
                       rows_writer *write_rows, const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, format->name, NULL);
	g_autofree char *header = g_strjoinv(",", (char **)format->columns);
	g_autoptr(GString) text = g_string_new(header);

	g_string_append_c(text, '\n');
	write_rows(scenario, text);
	return output_save(path, text, error);
}

/* A file that is not needed is removed, so that none is left over from an earlier scenario. */
static bool write_if_needed(const struct scenario *scenario, const struct file_format *format,
                            rows_writer *write_rows, bool is_needed, const char *folder,
                            GError **error)
{
	g_autofree char *path = g_build_filename(folder, format->name, NULL);

	if (is_needed)
		return write_file(scenario, format, write_rows, folder, error);
	return g_remove(path) == 0 || errno == ENOENT ||
	       error_set(error, "cannot remove %s: %s", quote(path).text, g_strerror(errno));
}

static bool needs_sources_file(const struct scenario *scenario)
{
	return scenario_source_count(scenario) > 1 ||
	       strcmp(node_name(scenario, 0), "source") != 0 ||
	       !scenario_find_owner(scenario, "", &(unsigned){0});
}

bool scenario_write(const struct scenario *scenario, const char *folder, GError **error)
{
	if (g_mkdir_with_parents(folder, 0777) != 0)
		return error_set(error, "cannot make the folder %s: %s", quote(folder).text,
		                 g_strerror(errno));
	return write_file(scenario, &delays_format, write_delays, folder, error) &&
	       write_file(scenario, &interests_format, write_interests, folder, error) &&
	       write_if_needed(scenario, &uplinks_format, write_uplinks,
	                       scenario_has_uplinks(scenario), folder, error) &&
	       write_if_needed(scenario, &sources_format, write_sources,
	                       needs_sources_file(scenario), folder, error);
}
