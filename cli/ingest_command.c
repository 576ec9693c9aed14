#include "cli/ingest_command.h"

#include "cli/client_options.h"
#include "cli/stop.h"
#include "cli/terminal.h"

const struct command_option ingest_options[] = {
	{"prefix", "TEXT", NULL, .help = "put this before the name of every item"},
	{0},
};

const char *ingest_command_url(const struct arguments *arguments)
{
	size_t count;
	const char *const *operands = arguments_operands(arguments, &count);

	if (count != 1)
		arguments_reject(arguments, "give one URL");
	return operands[0];
}

static void make_items_nan(struct outbox *outbox, bool tells_failure)
{
	g_autoptr(GError) error = NULL;

	outbox_set_all_nan(outbox);
	if (!outbox_flush(outbox, &error) && tells_failure)
		terminal_note("could not make the items NaN: %s", error->message);
}

int ingest_command_run(const struct arguments *arguments,
                       bool (*fill)(const void *options, struct outbox *outbox, GError **error),
                       const void *options, bool leaves_values)
{
	const char *prefix = arguments_text(arguments, "prefix");
	GError *error = NULL;
	g_autoptr(publisher_type) publisher = client_options_publisher(arguments, &error);

	if (!publisher)
		return terminal_fail(error);
	struct outbox *outbox = outbox_new(publisher, prefix ? prefix : "", stop_on_signal());

	/* hiredis writes to its socket without MSG_NOSIGNAL. */
	signal(SIGPIPE, SIG_IGN);
	bool has_succeeded = fill(options, outbox, &error);

	if (!leaves_values)
		make_items_nan(outbox, has_succeeded);
	else if (has_succeeded && outbox_flush(outbox, &error))
		publisher_finish(publisher, NEARCAST_HOLD_NOTHING, &error);
	outbox_free(outbox);
	return error ? terminal_fail(error) : EXIT_SUCCESS;
}
