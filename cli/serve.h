/* What `source` and `repository` share: the ports, the ready line, and the loop until a signal. */
#pragma once

#include "cli/arguments.h"
#include "net/server.h"

/*
 * A command that serves has these options, those for security, payloads and experiments, and its
 * own --listen, --join, --name and --data.
 */
extern const struct command_option serve_option_list[];

/*
 * Makes the node, and sets the server's `node`, `name` and `source`. Its `address` is set already.
 */
typedef bool node_maker(struct server *server, const struct node_host *host,
                        const struct arguments *arguments, GError **error);

/* Returns --name, or `otherwise` if there is none. Exits if the name is not valid. */
const char *serve_read_name(const struct arguments *arguments, const char *otherwise);
/* Gives the node its federation, once it has its name and any source of its own. */
void serve_federate(struct server *server, const char *name);

/* Runs the node until a signal stops it. Returns the exit status. */
int serve(const struct arguments *arguments, node_maker *make_node);
