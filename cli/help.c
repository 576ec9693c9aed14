#include "cli/help.h"

#include <string.h>

enum { OPTION_WIDTH = 28, PAGE_WIDTH = 80 };

const char help_purpose[] = "keeps copies of fast-changing numbers within each reader's tolerance";
const char help_environment[] = "Any option can come from the environment:\n"
				"NEARCAST_STALE_AFTER=5s stands for --stale-after 5s.";

char *help_command_usage(const struct command *command)
{
	return g_strjoin(" ", "nearcast", command->name, "[OPTION]...", command->operands, NULL);
}

char *help_option_usage(const struct command_option *option)
{
	return g_strconcat("--", option->name, option->argument ? " " : NULL, option->argument,
	                   NULL);
}

char *help_introduce(const struct command *command)
{
	return g_strchomp(g_strdup_printf("%c%s. %s", g_ascii_toupper(command->summary[0]),
	                                  command->summary + 1,
	                                  command->details ? command->details : ""));
}

char *help_describe(const struct command_option *option)
{
	GString *text = g_string_new(option->help);

	if (option->fallback)
		g_string_append_printf(text, " (default %s)", option->fallback);
	if (option->repeats)
		g_string_append(text, " (repeatable)");
	return g_string_free(text, FALSE);
}

void help_print_overview(FILE *out)
{
	fprintf(out, "nearcast %s.\n\nUsage: nearcast COMMAND [OPTION]...\n\nCommands:\n",
	        help_purpose);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
	fprintf(out, "\n\"nearcast COMMAND --help\" tells more. %s\n", help_environment);
}

/* Goes on from `column`, and starts each further line at `indent`. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);

	for (char **word = words; *word; word++) {
		if (word == words ? column > 0 && column >= indent
		                  : column + 1 + (int)strlen(*word) > PAGE_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", MAX(indent - column, column > indent), "", *word);
	}
	fputc('\n', out);
}

static void print_option(FILE *out, const struct command_option *option)
{
	g_autofree char *description = help_describe(option);
	g_autofree char *usage = help_option_usage(option);

	print_wrapped(out, description, fprintf(out, "  %s", usage), OPTION_WIDTH);
}

static void print_options(FILE *out, const GPtrArray *options, bool experiments)
{
	const char *heading = experiments
	                              ? "Experiments, such as published algorithms to compare with"
	                              : "Options";

	for (guint i = 0; i < options->len; i++) {
		const struct command_option *option = options->pdata[i];

		if (option->is_experiment != experiments)
			continue;
		if (heading)
			fprintf(out, "\n%s:\n", g_steal_pointer(&heading));
		print_option(out, option);
	}
}

void help_print_command(FILE *out, const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);
	g_autofree char *usage = help_command_usage(command);
	g_autofree char *introduction = help_introduce(command);

	fprintf(out, "Usage: %s\n\n", usage);
	print_wrapped(out, introduction, 0, 0);
	print_options(out, options, false);
	print_options(out, options, true);
	fprintf(out, "\nExample:\n  %s\n", command->example);
}
