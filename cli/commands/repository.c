#include "repository/repository.h"

#include "cli/node_options.h"
#include "cli/security_options.h"
#include "cli/serve.h"

static const struct command_option own_options[] = {
	{"join", "ADDR", NULL, .help = "the source's address"},
	{"listen", "ADDR", "127.0.0.1:0", .help = "serve clients and other repositories here"},
	{"name", "NAME", NULL, .help = "what the overlay calls it, instead of its address"},
	{"want", "ITEM@TOLERANCE", NULL,
         .help = "keep a copy, with or without clients; * and ? match many", .repeats = true},
	{0},
};

static const char *read_name(const struct server *server, const struct arguments *arguments)
{
	const char *name = arguments_text(arguments, "name");
	GError *error = NULL;

	if (name && !name_check(span_of(name), &error))
		arguments_reject(arguments, "--name: %s", error->message);
	return name ? name : server->address;
}

static void add_wants(struct repository *repository, const struct arguments *arguments)
{
	GError *error = NULL;

	for (const char *const *want = arguments_texts(arguments, "want"); *want; want++)
		if (!repository_want(repository, span_of(*want), &error))
			arguments_reject(arguments, "--want: %s", error->message);
}

static bool make_repository(struct server *server, const struct node_host *host,
                            const struct arguments *arguments, GError **error)
{
	struct repository_options options = {
		.node = node_options_read(arguments),
		.name = read_name(server, arguments),
		.address = server->address,
		.source_address = serve_read_address(arguments, "join"),
		.seed = g_random_int(),
	};

	if (options.node.degree > 0 && !server->access.tokens[ROLE_JOIN] &&
	    !(access_anonymous(&server->access) & RIGHT(ROLE_JOIN)))
		return error_set(error, "no other repository could draw on this one; give it "
		                        "--join-token-file, --open join or --degree 0");
	server_announce_costs(server, &options.node);
	server->repository = repository_new(&options, host);
	server->node = repository_node(server->repository);
	server->name = options.name;
	server->source_address = options.source_address;
	server_update_time(server);
	add_wants(server->repository, arguments);
	return true;
}

static int run(const struct arguments *arguments)
{
	return serve(arguments, make_repository);
}

const struct command repository_command = {
	.name = "repository",
	.summary = "join an overlay, and keep copies near their readers",
	.details = "Prints \"ready listen=HOST:PORT\" once it has joined, and waits for a source "
		   "that\n"
		   "is not up yet. On SIGTERM it hands its dependents over, then ends.",
	.example = "nearcast repository --join 127.0.0.1:7400 --name london --want AAPL@0.05",
	.options = (const struct command_option *const[]){own_options, serve_option_list,
                                                          node_option_list, security_option_list,
                                                          experiment_option_list, NULL},
	.run = run,
};
