/* The options that describe a live run, and the plan that follows from them. */
#pragma once

#include "cli/arguments.h"
#include "lab/live/live.h"

/* What generates the clients, where no scenario is named. */
extern const struct command_option generated_client_options[];
extern const struct command_option live_options[];
extern const struct command_option dashboard_options[];

/* A plan, and all that it borrows. */
struct live_setup {
	struct live_plan plan;
	bool is_synthetic;
	/* The rest is private. */
	struct client_recipe recipe;
	struct recording *trace;
	struct scenario *scenario;
	struct client_plan *client_plan;
	char *program;
	char **source_options;
	char **first_source_options;
	char **repository_options;
};

/*
 * The command must also have overlay_option_list, node_option_list and trace_options. Clear the
 * setup even if this fails.
 */
bool live_setup_init(struct live_setup *setup, const struct arguments *arguments, GError **error);
void live_setup_clear(struct live_setup *setup);
