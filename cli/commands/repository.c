/* `nearcast repository` makes a repository, and serves it. */
#include "cli/experiment_options.h"
#include "cli/node_options.h"
#include "cli/payload_options.h"
#include "cli/security_options.h"
#include "cli/serve.h"
#include "federation/federation.h"

static const struct command_option own_options[] = {
	{"join", "ADDR[,ADDR...]", NULL,
         .help = "join the overlay through any of its nodes; this is required", .repeats = true},
	{"listen", "ADDR", "127.0.0.1:0", .help = "serve clients and other nodes here"},
	{"name", "NAME", NULL,
         .help = "what the overlay calls this node (by default, its address)"},
	{"want", "ITEM@TOLERANCE", NULL,
         .help = "keep a copy of this item even without clients; * and ? match many",
         .repeats = true},
	{"data", "DIR", NULL,
         .help = "in an overlay of several sources, remember them in this folder; \"none\" "
                 "remembers nothing (by default $STATE_DIRECTORY, or else a folder under "
                 "$XDG_STATE_HOME/nearcast)"},
	{0},
};

static void add_wants(struct federation *federation, const struct arguments *arguments)
{
	GError *error = NULL;

	for (const char *const *want = arguments_texts(arguments, "want"); *want; want++)
		if (!federation_want(federation, span_of(*want), &error))
			arguments_reject(arguments, "--want: %s", error->message);
}

static bool make_repository(struct server *server, const struct node_host *host,
                            const struct arguments *arguments, GError **error)
{
	struct node_options options = node_options_read(arguments);

	if (!server->seeds[0])
		arguments_reject(arguments, "--join is required");
	if (options.degree > 0 && !access_lets_nodes_join(&server->access))
		return error_set(error, "no other repository could draw on this one; give it "
		                        "--join-token-file, --open join or --degree 0");
	server_announce_costs(server, &options);
	server->node = node_new(&options, host);
	server->name = serve_read_name(arguments, server->address);
	serve_federate(server, server->name);
	add_wants(server->federation, arguments);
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
		   "that is not up yet. On SIGTERM it hands over the repositories that it feeds, "
		   "and then ends. SIGHUP reloads tokens, keys and certificates.",
	.example = "nearcast repository --join 127.0.0.1:7400 --name london --want AAPL@0.05",
	.options = (const struct command_option *const[]){own_options, serve_option_list,
                                                          node_option_list, security_option_list,
                                                          payload_option_list,
                                                          experiment_option_list, NULL},
	.run = run,
};
