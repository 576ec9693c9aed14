/* The options that choose a node's algorithms, shared by live nodes, `run` and `simulate`. */
#pragma once

#include "cli/arguments.h"
#include "source/source.h"

/* For any node: --degree, --queue, --bandwidth and --stale-after. */
extern const struct command_option node_option_list[];
/* What the source decides for the whole overlay, such as --layout and --query-plans. */
extern const struct command_option overlay_option_list[];

/* Needs node_option_list. */
struct node_options node_options_read(const struct arguments *arguments);
/* Needs both lists. The epoch and the address are left to the caller. */
struct source_options source_options_read(const struct arguments *arguments);
