/* common/process.h for tests: any failure, or a minute without output, fails the test. */
#pragma once

#include "common/process.h"

/* What a process left when it ended. */
struct outcome {
	int status; /* 128 + N if signal N ended it */
	char *output;
	char *errors;
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The word "nearcast" in first place stands for the program under test. */
struct process *process_start(const char *const *words);
/* Also waits for the ready line, and fills in `listen` and `http`. */
struct process *process_start_node(const char *const *words);

void process_write(struct process *process, const char *text);
/* The next line of output, without its newline; valid until the next call. */
const char *process_read_line(struct process *process);
/* Waits until standard error contains `text`. */
void process_await_error(struct process *process, const char *text);

/* Closes the process's input, waits for it to end, and frees it. */
struct outcome process_finish(struct process *process);
/* Sends SIGTERM, and fails unless the process ends with status 0. */
void process_stop(struct process *process);
/* Ends it with SIGKILL, and frees it. */
void process_kill(struct process *process);

/* Runs to the end. `input` may be NULL. */
struct outcome process_run(const char *const *words, const char *input);

typedef struct outcome outcome;
void outcome_clear(struct outcome *finished);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(outcome, outcome_clear)
