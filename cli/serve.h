/* What `source` and `repository` share: the ports, the ready line, and the loop until a signal. */
#pragma once

#include "cli/arguments.h"
#include "net/server.h"

/* A command that serves has these, security_option_list, node_option_list and its own --listen,
 * --join and --name. */
extern const struct command_option serve_option_list[];
/* For experiments, and best listed last. */
extern const struct command_option experiment_option_list[];

/* Makes the node, and fills in the server's members about it. Its address is set already. */
typedef bool node_maker(struct server *server, const struct node_host *host,
                        const struct arguments *arguments, GError **error);

/* Exits unless --name is sound. */
const char *serve_read_name(const struct arguments *arguments, const char *otherwise);
/* Gives the node its federation, once it has its name and any source of its own. */
void serve_federate(struct server *server, const char *name);

/* Returns the exit status. */
int serve(const struct arguments *arguments, node_maker *make_node);

/* Exits unless the option is HOST:PORT. */
const char *serve_read_address(const struct arguments *arguments, const char *option);
