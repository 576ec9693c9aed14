#include "cli/store_options.h"

#include "base/address.h"
#include "cli/terminal.h"
#include "store/folder.h"

const struct command_option store_option_list[] = {
	{"data", "DIR", NULL,
         .help = "keep the items in this folder; \"none\" keeps nothing (by default "
                 "$STATE_DIRECTORY, or else a folder under $XDG_STATE_HOME/nearcast; none with "
                 "port 0)"},
	{0},
};

/* A source on port 0 has another address each time, so it could never find its store again. */
static bool listens_on_any_port(const struct arguments *arguments)
{
	struct address address;

	address_split(&address, arguments_text(arguments, "listen"));
	return g_ascii_strtoull(address.port, NULL, 10) == 0;
}

static char *make_default_folder(const char *address)
{
	g_autofree char *folder = folder_default(address);
	g_autoptr(GError) error = NULL;

	if (folder_make(folder, &error))
		return g_steal_pointer(&folder);
	terminal_note("%s; running without a store, so a restart loses all items (see --data)",
	              error->message);
	return NULL;
}

/* A copy of --data, or NULL for "none". */
static char *given_folder(const struct arguments *arguments)
{
	const char *given = arguments_text(arguments, "data");

	if (!*given)
		arguments_reject(arguments, "--data needs a folder, or \"none\"");
	return strcmp(given, "none") != 0 ? g_strdup(given) : NULL;
}

/* The folder is named after the first seed, as repositories that join there learn the same. */
char *store_options_repository_folder(const struct arguments *arguments, const char *const *seeds)
{
	g_autofree char *name = g_strconcat("via-", seeds[0], NULL);

	return arguments_text(arguments, "data") ? given_folder(arguments) : folder_default(name);
}

bool store_options_make_folder(const struct arguments *arguments, const char *address,
                               char **folder, GError **error)
{
	if (!arguments_text(arguments, "data")) {
		*folder = listens_on_any_port(arguments) ? NULL : make_default_folder(address);
		return true;
	}
	*folder = given_folder(arguments);
	return !*folder || folder_make(*folder, error);
}
