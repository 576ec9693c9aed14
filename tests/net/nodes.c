#include "tests/net/nodes.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#ifdef __SANITIZE_ADDRESS__
static const bool is_sanitized = true;
#else
static const bool is_sanitized = false;
#endif

static GList *running;

struct process *nodes_start(const char *const *words)
{
	struct process *node = process_start_node(words);

	running = g_list_prepend(running, node);
	return node;
}

void nodes_kill(struct process *node)
{
	running = g_list_remove(running, node);
	process_kill(node);
}

void node_freeze(const struct process *node)
{
	kill(node->pid, SIGSTOP);
	assert_int_equal(waitpid(node->pid, NULL, WUNTRACED), node->pid);
}

char *nodes_stop(struct process *node)
{
	running = g_list_remove(running, node);
	kill(node->pid, SIGCONT);
	kill(node->pid, SIGTERM);
	g_auto(outcome) finished = process_finish(node);

	if (finished.status != 0)
		fail_msg("ended with status %d: %s", finished.status, finished.errors);
	return g_steal_pointer(&finished.errors);
}

int nodes_stop_all(void **state)
{
	while (running)
		g_free(nodes_stop(running->data));
	wire_close_all();
	return 0;
}

void assert_fails(int status, const char *text, const char *const *words)
{
	g_auto(outcome) finished = process_run(words, NULL);

	assert_contains(finished.errors, text);
	assert_int_equal(finished.status, status);
	assert_string_equal(finished.output, "");
}

void node_cap(const struct process *node, long mib, long seconds)
{
	struct rlimit memory = {mib << 20, mib << 20};
	struct rlimit time = {seconds, seconds};

	if (!is_sanitized)
		assert_int_equal(prlimit(node->pid, RLIMIT_DATA, &memory, NULL), 0);
	assert_int_equal(prlimit(node->pid, RLIMIT_CPU, &time, NULL), 0);
}
