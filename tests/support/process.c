#include "tests/support/process.h"

#include "tests/support/testing.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_no_error(const GError *error)
{
	if (error)
		fail_msg("%s", error->message);
}

struct process *process_start(const char *const *words)
{
	const struct process_options options = {.pipes_input = true,
	                                        .inherits_nearcast_variables = true};
	g_autofree const char **command =
		g_memdup2(words, (g_strv_length((char **)words) + 1) * sizeof(*words));
	GError *error = NULL;

	if (!strcmp(command[0], "nearcast"))
		command[0] = g_getenv("TEST_PROGRAM") ? g_getenv("TEST_PROGRAM") : "build/nearcast";
	/* A source on a fixed port would otherwise share the user's own store. */
	g_setenv("NEARCAST_DATA", "none", true);
	signal(SIGPIPE, SIG_IGN);
	struct process *process = process_spawn(words[0], command, &options, &error);

	assert_no_error(error);
	return process;
}

struct process *process_start_node(const char *const *words)
{
	struct process *process = process_start(words);
	GError *error = NULL;

	process_await_ready(process, &error);
	assert_no_error(error);
	return process;
}

const char *process_read_line(struct process *process)
{
	GError *error = NULL;
	const char *line = process_next_line(process, &error);

	assert_no_error(error);
	return line;
}

void process_write(struct process *process, const char *text)
{
	assert_int_equal(write(process->input, text, strlen(text)), strlen(text));
}

void process_await_error(struct process *process, const char *text)
{
	for (int waited = 0;; waited++) {
		g_autofree char *errors = process_log(process);

		if (strstr(errors, text))
			return;
		if (waited == PROCESS_PATIENCE_MILLISECONDS)
			fail_msg("\"%s\" never came; the process said: %s", text, errors);
		g_usleep(1000);
	}
}

struct outcome process_finish(struct process *process)
{
	GError *error = NULL;

	process_read_to_end(process, &error);
	assert_no_error(error);
	int status = process_reap(process).status;
	struct outcome finished = {
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.output = g_memdup2(process->unread->str, process->unread->len + 1),
		.errors = process_log(process),
	};

	process_free(process);
	return finished;
}

void process_stop(struct process *process)
{
	GError *error = NULL;

	process_terminate(process, &error);
	assert_no_error(error);
	process_free(process);
}

void process_kill(struct process *process)
{
	process_free(process);
}

struct outcome process_run(const char *const *words, const char *input)
{
	struct process *process = process_start(words);

	/* A process that refuses its arguments never reads its input, and that is no failure. */
	if (input && write(process->input, input, strlen(input)) < 0)
		print_message("%s took no input\n", words[0]);
	return process_finish(process);
}

void outcome_clear(struct outcome *finished)
{
	g_free(finished->output);
	g_free(finished->errors);
}
