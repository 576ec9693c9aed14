#include "cli/client_options.h"
#include "cli/overlay_view.h"
#include "cli/terminal.h"
#include "formats/json/json.h"
#include "ingest/connect.h"

static const struct command_option options[] = {
	{"item", "NAME", NULL, .help = "show the tree of one item"},
	{"json", NULL, NULL, .help = "print JSON"},
	{"dot", NULL, NULL, .help = "print Graphviz DOT"},
	{0},
};

/* `server` is NULL for the one that the user named. */
static json_object *ask(const struct arguments *arguments, const char *server, GError **error)
{
	struct nearcast_options own = {.servers = server};
	g_autoptr(nearcast) client = client_options_connect(arguments, own, error);
	g_autoptr(json_object) status = NULL;
	const char *json;

	if (!client)
		return NULL;
	if (nearcast_status(client, arguments_text(arguments, "item"), &json) != NEARCAST_OK)
		error_set(error, "%s", nearcast_error(client));
	else if (json_read(span_of(json), &status, error) && overlay_view_check(status, error))
		return g_steal_pointer(&status);
	return NULL;
}

static void print(const struct arguments *arguments, json_object *status)
{
	g_autoptr(GString) text = g_string_new("");

	if (arguments_given(arguments, "json"))
		g_string_printf(
			text, "%s\n",
			json_object_to_json_string_ext(status, JSON_C_TO_STRING_NOSLASHESCAPE));
	else if (arguments_given(arguments, "dot"))
		overlay_view_write_dot(status, text);
	else
		overlay_view_write_tree(status, text);
	fputs(text->str, stdout);
}

static int run(const struct arguments *arguments)
{
	GError *error = NULL;

	if (arguments_given(arguments, "json") && arguments_given(arguments, "dot"))
		arguments_reject(arguments, "choose one of --json and --dot");
	g_autoptr(json_object) local = ask(arguments, NULL, &error);

	if (!local)
		return terminal_fail(error);
	const char *source = overlay_view_source_elsewhere(local);
	g_autoptr(json_object) whole = source ? ask(arguments, source, &error) : NULL;

	print(arguments, whole ? whole : local);
	if (!error)
		return EXIT_SUCCESS;
	g_prefix_error(&error, "only this repository is shown, for want of its source: ");
	return terminal_fail(error);
}

const struct command status_command = {
	.name = "status",
	.summary = "show the overlay as a tree",
	.details = "Asked of a repository, it goes on to that repository's source.",
	.example = "nearcast status --item AAPL",
	.options = (const struct command_option *const[]){options, client_options, NULL},
	.run = run,
};
