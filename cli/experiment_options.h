/* The options that impose a simulation's costs and delays on a real node, for live runs. */
#pragma once

#include "cli/arguments.h"
#include "lab/scenario/scenario.h"
#include "net/server.h"

extern const struct command_option experiment_option_list[];

/* With --delays, this sets *delays, which the caller frees after the server. */
bool experiment_options_apply(const struct arguments *arguments, struct server *server,
                              struct scenario **delays, GError **error);
