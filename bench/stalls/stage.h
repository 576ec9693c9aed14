/*
 * The nodes of one case, and the bystanders: a repository, and a client at every node. They follow
 * one item that keeps changing and one that is quiet, and have no part in what the case does.
 */
#pragma once

#include "bench/stalls/caller.h"
#include "common/process.h"

#include <json.h>

struct stage {
	const char *nearcast;
	const char *folder; /* for the source's store */
	double scale;
	const char *name; /* of the case */
	json_object *results;

	struct process *source;
	GPtrArray *nodes; /* all that run, the source included */
	GPtrArray *bystanders;
	struct caller *ticker;
	gint64 ticked_at;
	gint64 step_began_at;
	double cpu_before; /* of the nodes that run, when the step began */
	size_t joins;      /* that the source has logged or is to, as the case has made them */
};

/* The options are words with spaces between. */
void stage_open(struct stage *stage, const char *source_options);
void stage_close(struct stage *stage);

struct process *stage_add_repository(struct stage *stage, const char *options);
/* A further one, with no store. */
struct process *stage_add_source(struct stage *stage, const char *options);
/* Closes the client at the node that was added last. */
void stage_drop_last_bystander(struct stage *stage);
void stage_kill(struct stage *stage, struct process *node);
/* Starts another on the same port and store, after stage_kill(). */
void stage_restart_source(struct stage *stage, const char *address);

/* The count at the stage's scale. */
size_t stage_count(const struct stage *stage, size_t full);

/* The body is the caller's to free. */
char *stage_get(struct stage *stage, const struct process *node, const char *path);
double stage_metric(struct stage *stage, const struct process *node, const char *name);

/* Each of these goes on serving the callers, and gives up after some minutes. */
void stage_pass(struct stage *stage, double seconds);
void stage_await_count(struct stage *stage, const size_t *count, size_t least);
/* Also starts the count of replies afresh. */
void stage_await_replies(struct stage *stage, struct caller *caller, size_t count);
void stage_await_metric(struct stage *stage, const struct process *node, const char *name,
                        size_t least, size_t most);

/* Waits until the nodes are idle, and adds a row for what has happened since the last. */
void stage_end_step(struct stage *stage, const char *step);
