/* `nearcast delete` deletes items. */
#include "cli/client_options.h"
#include "cli/terminal.h"
#include "formats/line.h"
#include "ingest/connect.h"

static bool delete_all(struct nearcast *client, const char *const *items)
{
	for (; *items; items++)
		if ((nearcast_unconfirmed(client) == NEARCAST_MAX_UNCONFIRMED &&
		     nearcast_flush(client) != NEARCAST_OK) ||
		    nearcast_delete(client, *items) != NEARCAST_OK)
			return false;
	return nearcast_flush(client) == NEARCAST_OK;
}

static int run(const struct arguments *arguments)
{
	size_t count;
	const char *const *items = arguments_operands(arguments, &count);
	GError *error = NULL;

	if (count == 0)
		arguments_reject(arguments, "give the items to delete");
	for (size_t i = 0; i < count; i++)
		if (!line_check_item(span_of(items[i]), &error))
			return terminal_fail(error);
	g_autoptr(nearcast) client =
		client_options_connect(arguments, (struct nearcast_options){0}, &error);

	if (client && !delete_all(client, items))
		error_set(&error, "%s", nearcast_error(client));
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}

const struct command delete_command = {
	.name = "delete",
	.summary = "remove items from the source",
	.operands = "ITEM...",
	.details = "Their readers get NaN, and patterns no longer match them. An item that does "
		   "not exist is no error. Names are taken as they are, and never as patterns.",
	.example = "nearcast delete tank/3",
	.options = (const struct command_option *const[]){client_options, NULL},
	.run = run,
};
