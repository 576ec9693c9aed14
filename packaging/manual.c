/* Prints the manual page, from the commands' tables. */
#include "cli/help.h"

/* Prints text in which roff finds no request, escape or typography, but for new paragraphs. */
static void print_text(const char *text)
{
	g_autoptr(GString) line = g_string_new(text);

	g_string_replace(line, "\\", "\\e", 0);
	g_string_replace(line, "-", "\\-", 0);
	g_string_replace(line, "'", "\\(aq", 0);
	g_string_replace(line, "\n\n", "\n.PP\n\\&", 0);
	printf("\\&%s\n", line->str);
}

static void print_option(const struct command_option *option)
{
	g_autofree char *usage = help_option_usage(option);
	g_autofree char *description = help_describe(option);

	fputs(".TP\n\\fB", stdout);
	print_text(usage);
	fputs("\\fR", stdout);
	print_text(description);
}

static void print_section(const struct help_section *section)
{
	printf(".PP\n%s:\n", section->heading);
	for (guint i = 0; i < section->options->len; i++)
		print_option(section->options->pdata[i]);
}

static void print_command(const struct command *command)
{
	g_autoptr(GArray) sections = help_sections(command);
	g_autofree char *usage = help_command_usage(command);
	g_autofree char *introduction = help_introduce(command);

	fputs(".SS ", stdout);
	print_text(usage);
	print_text(introduction);
	for (guint i = 0; i < sections->len; i++)
		print_section(&g_array_index(sections, struct help_section, i));
	puts(".PP\nExample:\n.RS\n.EX");
	print_text(command->example);
	puts(".EE\n.RE");
}

int main(void)
{
	puts(".TH NEARCAST 1 \"\" \"nearcast " NEARCAST_VERSION "\"");
	/* No word is hyphenated. Each example sets hyphenation anew, from the register HY. */
	puts(".ad l\n.nh\n.nr HY 0");
	printf(".SH NAME\nnearcast \\- %s\n", help_purpose);
	puts(".SH SYNOPSIS\n.B nearcast\n.IR COMMAND \" [\" OPTION ]...\n.SH DESCRIPTION");
	print_text(help_terms);
	puts(".SH COMMANDS");
	for (const struct command *const *command = commands; *command; command++)
		print_command(*command);
	puts(".SH ENVIRONMENT");
	print_text(help_environment);
	puts(".SH EXIT STATUS\n0 for success, 1 for failure, 2 for wrong usage.");
	puts(".SH SEE ALSO\nThe full manual, which starts at\n.I share/doc/nearcast/README.md\n"
	     "under the prefix of this installation.");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
