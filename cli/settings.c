#include "cli/settings.h"

#include "common/http_client.h"

/* A report gets passed around, so it shows no folder, and no URL's password or key. */
static void append_traces(GString *text, const char *const *traces)
{
	g_string_append(text, *traces ? "Trace:" : "Trace: synthetic");
	for (; *traces; traces++) {
		g_autofree char *shown = http_is_url(*traces) ? http_display_url(*traces)
		                                              : g_path_get_basename(*traces);

		g_string_append_printf(text, " %s", shown);
	}
}

/* Whether the word, "--OPTION=TEXT", sets the option of an axis. An axis may start with dashes. */
static bool is_swept(const char *word, const char *const *axes)
{
	const char *option = word + strlen("--");

	for (; axes && *axes; axes++)
		if (!strncmp(*axes + strspn(*axes, "-"), option, strcspn(option, "=") + 1))
			return true;
	return false;
}

static void append_options(GString *text, char **words, const char *const *axes)
{
	size_t length = g_string_append(text, ". Options:")->len;

	for (; *words; words++)
		if (!is_swept(*words, axes))
			g_string_append_printf(text, " %s", *words);
	if (text->len == length)
		g_string_append(text, " the defaults");
}

char *settings_describe(const struct arguments *arguments,
                        const struct command_option *const *lists, const char *const *axes)
{
	GString *text = g_string_new(NULL);
	g_auto(GStrv) words = arguments_words(arguments, lists);

	append_traces(text, arguments_operands(arguments, NULL));
	append_options(text, words, axes);
	for (size_t i = 0; axes && axes[i]; i++)
		g_string_append_printf(text, "%s %s", i == 0 ? ". Swept:" : ";", axes[i]);
	return g_string_free(g_string_append_c(text, '.'), FALSE);
}
