/* The options of every command that is a node's client. */
#pragma once

#include "cli/arguments.h"
#include "ingest/publisher.h"

/* --server, --tls, --tls-ca, --token-file and --timeout. */
extern const struct command_option client_options[];

/*
 * Fills in the rest of `options` from the arguments, and connects. It uses --server unless
 * `options.servers` is set, which is for an address that another node has named.
 */
struct nearcast *client_options_connect(const struct arguments *arguments,
                                        struct nearcast_options options, GError **error);

/* Connects to --server, for a command that publishes. */
struct publisher *client_options_publisher(const struct arguments *arguments, GError **error);
