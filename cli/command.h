/* A subcommand is a table, from which its parsing, help, manual page and completion follow. */
#pragma once

#include "common/error.h"

#include <stdlib.h>

enum { EXIT_USAGE = 2 };

struct arguments;

struct command_option {
	const char *name;     /* without the dashes; NULL ends a list */
	const char *argument; /* "ADDR", or choices as "items|levels"; NULL for a switch */
	const char *fallback; /* the default, as a user would type it; may be NULL */
	const char *help;
	const char *heading; /* if the first of a list has one, help shows that list under it */
	bool repeats;
	bool is_experiment; /* it chooses an algorithm to compare with, so help lists it apart */
};

struct command {
	const char *name;
	const char *summary;
	const char *operands; /* as the synopsis shows them; NULL if it takes none */
	const char *details;  /* more help, with "\n\n" between paragraphs; may be NULL */
	const char *example;
	/* Lists of options, which commands can share; ends with NULL. */
	const struct command_option *const *options;
	int (*run)(const struct arguments *arguments);
};

/* Every struct command_option of the command, in an array that the caller unrefs. */
GPtrArray *command_options(const struct command *command);

/* Every subcommand; ends with NULL. */
extern const struct command *const commands[];
