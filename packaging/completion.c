/* Prints the table that completion.bash looks words up in, from the commands' tables. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

static void print_argument(const struct command *command, const struct command_option *option)
{
	g_autofree char *choices = g_strdelimit(g_strdup(option->argument), "|", ' ');

	printf("\t'%s --%s') echo '%s' ;;\n", command->name, option->name, choices);
}

static void print_command(const struct command *command)
{
	g_autoptr(GPtrArray) options = command_options(command);

	printf("\t%s) echo", command->name);
	for (guint i = 0; i < options->len; i++)
		printf(" --%s", ((const struct command_option *)options->pdata[i])->name);
	puts(" --help ;;");
	for (guint i = 0; i < options->len; i++) {
		const struct command_option *option = options->pdata[i];

		if (option->argument && strchr(option->argument, '|'))
			print_argument(command, option);
	}
}

int main(void)
{
	fputs("_nearcast_words() {\n\tcase $1 in\n\t'') echo", stdout);
	for (const struct command *const *command = commands; *command; command++)
		printf(" %s", (*command)->name);
	puts(" --help --version ;;");
	for (const struct command *const *command = commands; *command; command++)
		print_command(*command);
	puts("\tesac\n}\n");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
