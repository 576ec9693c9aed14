/* The list of subcommands. Each is defined in a file of cli/commands/. */
#include "cli/command.h"

extern const struct command source_command;
extern const struct command repository_command;
extern const struct command publish_command;
extern const struct command delete_command;
extern const struct command subscribe_command;
extern const struct command status_command;
extern const struct command explain_command;
extern const struct command retire_command;
extern const struct command token_command;
extern const struct command replay_command;
extern const struct command poll_command;
extern const struct command bridge_command;
extern const struct command run_command;
extern const struct command simulate_command;
extern const struct command reproduce_command;
extern const struct command trace_command;

/* In the order of the help: nodes, their clients and feeds, and then the laboratory. */
const struct command *const commands[] = {
	&source_command,
	&repository_command,
	&publish_command,
	&delete_command,
	&subscribe_command,
	&status_command,
	&explain_command,
	&retire_command,
	&token_command,
	&replay_command,
	&poll_command,
	&bridge_command,
	&run_command,
	&simulate_command,
	&reproduce_command,
	&trace_command,
	NULL,
};
