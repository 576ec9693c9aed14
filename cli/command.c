#include "cli/command.h"

GPtrArray *command_options(const struct command *command)
{
	GPtrArray *options = g_ptr_array_new();

	for (const struct command_option *const *list = command->options; *list; list++)
		for (const struct command_option *each = *list; each->name; each++)
			g_ptr_array_add(options, (gpointer)each);
	return options;
}
