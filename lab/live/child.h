/* A process that cannot outlive the one that started it, however that one ends. */
#pragma once

#include "common/error.h"

struct child {
	char *name; /* for messages */
	GPid pid;   /* 0 once it has been reaped */
	int output; /* reaches its end when the child does */
	int log;    /* its standard error: a file in memory, so that it never blocks */
	char listen[128];
	char http[128]; /* both from a node's ready line */
};

/* `words` end with NULL. The child sees none of the NEARCAST_ variables of the environment. */
struct child *child_start(const char *name, const char *const *words, GError **error);

/* Waits for a node's ready line, and fills in the addresses. */
bool child_await_ready(struct child *child, GError **error);

/* Sends SIGTERM and waits. Fails unless the child ends with status 0. */
bool child_stop(struct child *child, GError **error);

/* Ends a child that has failed, and sets the error to what it last said. Returns false. */
bool child_blame(struct child *child, GError **error);

/* Kills it, if it still runs. */
void child_free(struct child *child);

/* The CPU time of all its threads so far, and its resident memory now. */
double child_cpu_seconds(const struct child *child);
size_t child_resident_bytes(const struct child *child);
