/* Connections to nodes. All are read together, so that no node waits for the benchmark. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct caller {
	int socket;
	GString *output;
	size_t written;
	GString *input;
	/* Takes what it can from the input. Without it, the input is kept. */
	void (*take)(struct caller *caller);
	void *context;
	size_t replies; /* and messages */
	size_t errors;
	size_t nans;
	bool has_ended;
};

struct caller *caller_open(const char *address);
/* The same, and it counts what comes in the Redis protocol. */
struct caller *caller_open_resp(const char *address);
/* It reads and writes no more. */
void caller_stall(struct caller *caller);
void caller_close(struct caller *caller);
void callers_close_all(void);

/* These queue output, and callers_run() writes it. */
void caller_write(struct caller *caller, const char *bytes, size_t length);
/* A command as a line, or a part of one in an array of `count` words. */
void caller_say(struct caller *caller, const char *format, ...) G_GNUC_PRINTF(2, 3);
void caller_begin_array(struct caller *caller, size_t count);
void caller_put_word(struct caller *caller, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads and writes all that is ready, after a short wait at most. */
void callers_run(void);
