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

/* The words that are not options; ends with NULL. `count` may be NULL. */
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
/* The text, which must be HOST:PORT. */
const char *arguments_address(const struct arguments *arguments, const char *option);

/* In bytes a second, or 0 if the option was not given. */
double arguments_rate(const struct arguments *arguments, const char *option);

/* The texts of an option that repeats, split at their commas. g_strfreev() frees the list. */
char **arguments_list(const struct arguments *arguments, const char *option);
/* The same, where each must be HOST:PORT. */
char **arguments_addresses(const struct arguments *arguments, const char *option);

/* The given options of the lists, as "--NAME=TEXT" or "--SWITCH". g_strfreev() frees them. */
char **arguments_words(const struct arguments *arguments,
                       const struct command_option *const *lists);

/* A copy in which one option has another value. */
struct arguments *arguments_with(const struct arguments *arguments, const char *option,
                                 const char *text);

/* Reports wrong usage, and exits. */
_Noreturn void arguments_reject(const struct arguments *arguments, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Exits if both options were given. */
void arguments_reject_both(const struct arguments *arguments, const char *first,
                           const char *second);
/* Exits if `option` was given and `needed` was not. */
void arguments_reject_without(const struct arguments *arguments, const char *option,
                              const char *needed);
/* Exits if any of the options was given, so that none is ignored in silence. */
void arguments_reject_unused(const struct arguments *arguments,
                             const struct command_option *options, const char *reason);
