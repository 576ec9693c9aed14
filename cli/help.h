/* --help, from the commands' tables. The manual page and the completion use the same words. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

extern const char help_purpose[];
/* The terms that the commands' help takes for granted. */
extern const char help_terms[];
extern const char help_environment[];

/* Options that are shown together. */
struct help_section {
	const char *heading;
	GPtrArray *options; /* of struct command_option; never empty */
};

/* The command's sections, in an array that the caller unrefs. The experiments come last. */
GArray *help_sections(const struct command *command);

/* The caller frees each text. These two give "nearcast run [OPTION]..." and "--speed X|max". */
char *help_command_usage(const struct command *command);
char *help_option_usage(const struct command_option *option);
/* The summary with the details, and an option's help with its default. */
char *help_introduce(const struct command *command);
char *help_describe(const struct command_option *option);

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);
