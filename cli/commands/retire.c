/* `nearcast retire` ends a stopped source's claim. */
#include "cli/client_options.h"
#include "cli/terminal.h"
#include "ingest/connect.h"

static int run(const struct arguments *arguments)
{
	size_t count;
	const char *const *names = arguments_operands(arguments, &count);
	GError *error = NULL;

	if (count != 1)
		arguments_reject(arguments, "give the --name of one source");
	g_autoptr(nearcast) client =
		client_options_connect(arguments, (struct nearcast_options){0}, &error);

	if (!client)
		return terminal_fail(error);
	enum nearcast_result result = nearcast_retire(client, names[0]);

	if (result == NEARCAST_FORBIDDEN)
		error_set(&error, "retiring a source takes the join token; give it with "
		                  "--token-file or NEARCAST_TOKEN");
	else if (result != NEARCAST_OK)
		error_set(&error, "%s", nearcast_error(client));
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}

const struct command retire_command = {
	.name = "retire",
	.summary = "end the claim of a source that has stopped for good",
	.operands = "SOURCE",
	.details = "SOURCE is its --name. The command needs the join token, and works at any "
		   "node. The source's names go to whichever source owns a shorter prefix of "
		   "them, and its prefixes may be claimed again.",
	.example = "nearcast retire london",
	.options = (const struct command_option *const[]){client_options, NULL},
	.run = run,
};
