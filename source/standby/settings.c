#include "source/standby/settings.h"

#include "common/text.h"
#include "source/state.h"

void source_note_setting(struct source *source, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(source->settings, format, arguments);
	g_string_append_c(source->settings, '\n');
	va_end(arguments);
}

static const char *first_missing(char **lines, char **from)
{
	g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);

	for (; *from; from++)
		g_hash_table_add(present, *from);
	for (; *lines; lines++)
		if (**lines && !g_hash_table_contains(present, *lines))
			return *lines;
	return NULL;
}

bool settings_check(const char *own, struct span leaders, GError **error)
{
	g_autofree char *text = text_copy(leaders);
	g_auto(GStrv) theirs = g_strsplit(text, "\n", -1);
	g_auto(GStrv) ours = g_strsplit(own, "\n", -1);
	const char *only_theirs = first_missing(theirs, ours);
	const char *only_ours = first_missing(ours, theirs);

	if (only_theirs && only_ours)
		return error_set(error, "the leader has %s, where this replica has %s",
		                 quote(only_theirs).text, quote(only_ours).text);
	if (only_theirs)
		return error_set(error, "the leader has %s, which this replica lacks",
		                 quote(only_theirs).text);
	return !only_ours || error_set(error, "this replica has %s, which the leader lacks",
	                               quote(only_ours).text);
}
