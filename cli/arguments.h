/*
 * What the user gave a command: on the command line, or else as NEARCAST_OPTION_NAME in the
 * environment. Whatever finds wrong usage here says so and exits with EXIT_USAGE.
 */
#pragma once

#include "base/nanos.h"
#include "cli/command.h"

/* `words` are those after the command's name, and end with NULL. */
struct arguments *arguments_parse(const struct command *command, char **words);
void arguments_free(struct arguments *arguments);

/* Ends with NULL. */
const char *const *arguments_operands(const struct arguments *arguments, size_t *count);

/* Whether the user gave the option, or turned the switch on. */
bool arguments_given(const struct arguments *arguments, const char *option);

/* Every text given for an option that repeats; ends with NULL. */
const char *const *arguments_texts(const struct arguments *arguments, const char *option);

/* These fall back on the option's default. Without one, the text is NULL and the rest exit. */
const char *arguments_text(const struct arguments *arguments, const char *option);
int64_t arguments_integer(const struct arguments *arguments, const char *option, int64_t least,
                          int64_t most);
double arguments_number(const struct arguments *arguments, const char *option, double least,
                        double most);
nanos arguments_duration(const struct arguments *arguments, const char *option);
/* The place of the user's choice in the option's "a|b|c", counted from 0. */
int arguments_choice(const struct arguments *arguments, const char *option);

/* A copy in which one option has another value. */
struct arguments *arguments_with(const struct arguments *arguments, const char *option,
                                 const char *text);

_Noreturn void arguments_reject(const struct arguments *arguments, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
