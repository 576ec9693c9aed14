/* Finds the subcommand, and runs it or prints its help. */
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/suggest.h"
#include "cli/terminal.h"

#include <errno.h>
#include <string.h>

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h");
}

static const struct command *command_named(const char *name)
{
	struct suggestion nearest = {.typed = name};

	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp((*command)->name, name))
			return *command;
		suggestion_consider(&nearest, (*command)->name);
	}
	if (nearest.best)
		terminal_note("unknown command %s; did you mean \"%s\"?", quote(name).text,
		              nearest.best);
	else
		terminal_note("unknown command %s; see \"nearcast --help\"", quote(name).text);
	return NULL;
}

static int run_command(const char *name, char **words)
{
	const struct command *command = command_named(name);

	if (!command)
		return EXIT_USAGE;
	for (char **word = words; *word && strcmp(*word, "--") != 0; word++) {
		if (asks_for_help(*word)) {
			help_print_command(stdout, command);
			return EXIT_SUCCESS;
		}
	}
	struct arguments *arguments = arguments_parse(command, words);
	int status = command->run(arguments);

	arguments_free(arguments);
	return status;
}

static int dispatch(char **words)
{
	if (!words[0]) {
		help_print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(words[0], "help") && words[1])
		return run_command(words[1], (char *[]){"--help", NULL});
	if (asks_for_help(words[0]) || !strcmp(words[0], "help"))
		help_print_overview(stdout);
	else if (!strcmp(words[0], "--version"))
		puts("nearcast " NEARCAST_VERSION);
	else
		return run_command(words[0], words + 1);
	return EXIT_SUCCESS;
}

int main(int count, char **words)
{
	int status = dispatch(words + MIN(count, 1));

	if (status == EXIT_SUCCESS && (fflush(stdout) || ferror(stdout))) {
		terminal_note("cannot write the output: %s", g_strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
