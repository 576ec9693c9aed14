/* The event loop of a live run. It lets the run be written as steps that wait in turn. */
#pragma once

#include "base/nanos.h"
#include "client/nearcast.h"
#include "common/process.h"

struct loop;

/* SIGINT, SIGTERM and SIGHUP become failures, so that the caller can clear up. */
struct loop *loop_new(void);
/* Free the loop after the clients that it made, and before the children that it watches. */
void loop_free(struct loop *loop);

/* The one clock that publishing and deliveries are both timed on. */
nanos loop_now(void);

/* From now on, the run fails if the child ends. */
void loop_watch(struct loop *loop, struct process *child);

/* A client that the loop drives. Any refusal, or the loss of its node, is a failure. */
struct nearcast *loop_connect(struct loop *loop, const struct process *node);
/* A client that moves to another node when it loses its own, as clients do by default. */
struct nearcast *loop_connect_roaming(struct loop *loop, const struct process *node);

/* Only the first failure is kept. Returns false. */
bool loop_fail(struct loop *loop, const char *cause);

/* The functions from here on return false after a failure. */
bool loop_check(const struct loop *loop, GError **error);
/*
 * Like loop_check(), but after a failure it first waits a moment, in case a dying node turns out to
 * be the cause.
 */
bool loop_conclude(struct loop *loop, GError **error);
/* Handles the next events, waiting for some until `limit` at most. */
bool loop_turn(struct loop *loop, nanos limit);
bool loop_run_until(struct loop *loop, nanos time);
