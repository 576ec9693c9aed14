/* A child process that cannot outlive its parent, however the parent ends. */
#pragma once

#include "common/error.h"

/* How long a process may keep silent while its output is awaited. */
enum { PROCESS_PATIENCE_MILLISECONDS = 60000 };

struct process {
	char *name;      /* for messages */
	GPid pid;        /* 0 once it has been reaped */
	int input;       /* a pipe to its standard input, or -1 */
	int output;      /* a pipe from its standard output */
	GString *unread; /* output that has been read from the pipe, but not taken as lines */
	char listen[128];
	char http[128];
	char mqtt[128]; /* all three from a node's ready line */
	/* The rest is private. */
	int log; /* its standard error: a file in memory, so that writing never blocks */
	char *line;
};

/* With all zeros, the process reads /dev/null and sees no NEARCAST_ variables. */
struct process_options {
	bool pipes_input;
	int input_file; /* a descriptor to read in place of a pipe; the caller closes it */
	bool inherits_nearcast_variables;
};

struct process_end {
	int status; /* as from waitpid() */
	double cpu_seconds;
	size_t peak_bytes;
};

/* `words` end with NULL, and the first is looked up in PATH. `options` may be NULL. */
struct process *process_spawn(const char *name, const char *const *words,
                              const struct process_options *options, GError **error);
/* Kills the process, if it still runs. */
void process_free(struct process *process);

/* The next line of output, without its newline; valid until the next call. */
const char *process_next_line(struct process *process, GError **error);
/* Waits for a node's ready line, and fills in the addresses. */
bool process_await_ready(struct process *process, GError **error);
/* Closes the input, and reads the rest of the output into `unread`. */
bool process_read_to_end(struct process *process, GError **error);
/* All that the process has written to standard error. The caller frees it. */
char *process_log(const struct process *process);

/* Waits for the process to end, with no time limit. Call it once at most. */
struct process_end process_reap(struct process *process);
/* Sends SIGTERM and waits. Fails unless the process ends with status 0. */
bool process_terminate(struct process *process, GError **error);
/* Sets the error to that status and the end of the log. Returns false. */
bool process_explain_end(const struct process *process, int status, GError **error);
/* Kills a process that has failed, and explains its end. Returns false. */
bool process_explain_failure(struct process *process, GError **error);

/* The CPU time of all its threads so far, and its resident memory now. */
double process_cpu_seconds(const struct process *process);
size_t process_resident_bytes(const struct process *process);
