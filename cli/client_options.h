/* The options of every command that is a node's client. */
#pragma once

#include "cli/arguments.h"
#include "ingest/publisher.h"

/* --server, --tls, --tls-ca, --token-file and --timeout. */
extern const struct command_option client_options[];

/* Fills in the rest of `options`, and connects: to --server, or to their learned `servers`. */
struct nearcast *client_options_connect(const struct arguments *arguments,
                                        struct nearcast_options options, GError **error);

struct publisher *client_options_publisher(const struct arguments *arguments, GError **error);
