#include "cli/help.h"

#include <string.h>

enum { OPTION_WIDTH = 28, PAGE_WIDTH = 80 };

const char help_purpose[] = "keeps copies of fast-changing numbers within each reader's tolerance";
const char help_terms[] =
	"An item is a named number, such as a price. Publishers give its values to a source. "
	"Repositories keep copies near the readers, and form an overlay with the source; each "
	"of them is a node. A reader names a tolerance, as in AAPL@0.05 or AAPL@0.1%, and "
	"gets only the changes that it needs to stay within that. A value that cannot be kept "
	"within its tolerance is shown as NaN.\n\n"
	"An ADDR is HOST:PORT. A DURATION is a number with a unit, like 250ms, 5s or 1h.";
const char help_environment[] =
	"Any option can come from the environment: NEARCAST_STALE_AFTER=5s stands for "
	"--stale-after 5s. For a switch, 0, false, no and off leave it off.";

static void section_clear(void *section)
{
	g_ptr_array_unref(((struct help_section *)section)->options);
}

static void add_to_section(GArray *sections, const char *heading,
                           const struct command_option *option)
{
	guint i = 0;

	while (i < sections->len &&
	       strcmp(g_array_index(sections, struct help_section, i).heading, heading) != 0)
		i++;
	if (i == sections->len)
		g_array_append_vals(sections, &(struct help_section){heading, g_ptr_array_new()},
		                    1);
	g_ptr_array_add(g_array_index(sections, struct help_section, i).options, (gpointer)option);
}

GArray *help_sections(const struct command *command)
{
	GArray *sections = g_array_new(FALSE, FALSE, sizeof(struct help_section));
	g_autoptr(GPtrArray) options = command_options(command);

	g_array_set_clear_func(sections, section_clear);
	for (const struct command_option *const *list = command->options; *list; list++) {
		const char *heading = (*list)->heading ? (*list)->heading : "Options";

		for (const struct command_option *each = *list; each->name; each++)
			if (!each->is_experiment)
				add_to_section(sections, heading, each);
	}
	for (guint i = 0; i < options->len; i++)
		if (((const struct command_option *)options->pdata[i])->is_experiment)
			add_to_section(sections,
			               "Experiments, such as published algorithms to compare with",
			               options->pdata[i]);
	return sections;
}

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

/* Prints words from `column` on, and starts each further line at `indent`. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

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

/* Each paragraph follows an empty line. */
static void print_paragraphs(FILE *out, const char *text)
{
	g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", -1);

	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		fputc('\n', out);
		print_wrapped(out, *paragraph, 0, 0);
	}
}

void help_print_overview(FILE *out)
{
	fprintf(out, "nearcast %s.\n\nUsage: nearcast COMMAND [OPTION]...\n\nCommands:\n",
	        help_purpose);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
	print_paragraphs(out, help_terms);
	print_paragraphs(out, help_environment);
	fputs("\n\"nearcast COMMAND --help\" tells more.\n", out);
}

static void print_option(FILE *out, const struct command_option *option)
{
	g_autofree char *description = help_describe(option);
	g_autofree char *usage = help_option_usage(option);

	print_wrapped(out, description, fprintf(out, "  %s", usage), OPTION_WIDTH);
}

static void print_section(FILE *out, const struct help_section *section)
{
	fprintf(out, "\n%s:\n", section->heading);
	for (guint i = 0; i < section->options->len; i++)
		print_option(out, section->options->pdata[i]);
}

void help_print_command(FILE *out, const struct command *command)
{
	g_autoptr(GArray) sections = help_sections(command);
	g_autofree char *usage = help_command_usage(command);
	g_autofree char *introduction = help_introduce(command);

	fprintf(out, "Usage: %s\n", usage);
	print_paragraphs(out, introduction);
	for (guint i = 0; i < sections->len; i++)
		print_section(out, &g_array_index(sections, struct help_section, i));
	fprintf(out, "\nExample:\n  %s\n", command->example);
}
