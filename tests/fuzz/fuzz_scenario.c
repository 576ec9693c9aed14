/* A scenario's delays and interests, a fault in it, and its sources, with a NUL after each. */
#include "lab/output.h"
#include "lab/sim/fault.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the next part. */
static const char *save_part(const char *path, const char *header, const char *part)
{
	g_autoptr(GString) text = g_string_append(g_string_new(header), part);

	if (!output_save(path, text, NULL))
		abort();
	return part + strlen(part) + 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) parts = g_string_new_len((const char *)data, (gssize)size);
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *delays = g_build_filename(folder, "delays.csv", NULL);
	g_autofree char *interests = g_build_filename(folder, "interests.csv", NULL);
	g_autofree char *sources = g_build_filename(folder, "sources.csv", NULL);

	g_string_append_len(parts, "\0\0", 3);

	const char *rest = save_part(delays, "from,to,ms\nsource,a,1\n", parts->str);
	const char *fault = save_part(interests, "repository,item,tolerance\n", rest);

	rest = fault + strlen(fault) + 1;
	if (*rest)
		save_part(sources, "source,owns\n", rest);
	g_autoptr(GArray) faults = g_array_new(FALSE, FALSE, sizeof(struct fault));
	g_autoptr(GError) error = NULL;
	g_autoptr(scenario_type) scenario = scenario_read(folder, &error);

	g_assert(!scenario != !error);
	if (scenario)
		faults_parse(faults, (enum fault_kind)(size % FAULT_KINDS), fault, scenario,
		             &error);
	g_remove(sources);
	g_remove(delays);
	g_remove(interests);
	return g_rmdir(folder);
}
