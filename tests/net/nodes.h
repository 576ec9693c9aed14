/* The nodes of one test, as processes on loopback. */
#pragma once

#include "tests/net/wire.h"

/* The arguments are further options, or NULL. */
#define SOURCE(...) WORDS("nearcast", "source", "--listen", "127.0.0.1:0", __VA_ARGS__)
#define REPOSITORY(address, ...) WORDS("nearcast", "repository", "--join", address, __VA_ARGS__)
#define start_source(...) nodes_start(SOURCE(__VA_ARGS__))
#define start_repository(source, ...) nodes_start(REPOSITORY((source)->listen, __VA_ARGS__))

struct process *nodes_start(const char *const *words);
void nodes_kill(struct process *node);
/* Returns once SIGSTOP has taken effect. */
void node_freeze(const struct process *node);
/* Sends SIGTERM, and returns what it said, which the caller frees. It must end with status 0. */
char *nodes_stop(struct process *node);

/* A teardown: closes every wire, and stops every node. */
int nodes_stop_all(void **state);
#define node_test(test) cmocka_unit_test_teardown(test, nodes_stop_all)

/* Runs nearcast, which must end with the status, having said the text. */
void assert_fails(int status, const char *text, const char *const *words);

/* Caps the memory and the CPU time that it can use from now on. */
void node_cap(const struct process *node, long mib, long seconds);
