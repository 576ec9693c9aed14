/* What can befall an overlay. */
#include "bench/stalls/cases.h"

#include <signal.h>

static void await_vouching(struct stage *stage, const struct process *node, size_t count)
{
	stage_await_metric(stage, node, "ready", 1, 1);
	stage_await_metric(stage, node, "subscriptions", count, SIZE_MAX);
	stage_await_metric(stage, node, "unvouched_subscriptions", 0, 0);
}

static struct process *add_copies(struct stage *stage, size_t count)
{
	struct process *node = stage_add_repository(stage, "--want=site/*");

	await_vouching(stage, node, count);
	return node;
}

static void freeze(struct stage *stage, const struct process *node, double seconds)
{
	kill(node->pid, SIGSTOP);
	stage_pass(stage, seconds);
	kill(node->pid, SIGCONT);
	stage_pass(stage, 1);
}

static void repository(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct process *node = add_copies(stage, count);

	stage_end_step(stage, "joins");
	publish_items(stage, count, 2);
	stage_end_step(stage, "every item changes");
	stage_kill(stage, node);
	stage_end_step(stage, "is killed");
	/* The source keeps its place until another takes its name, or for a minute. */
	stage_pass(stage, 62);
	stage_end_step(stage, "is given up");
}

/* Its own clients are no bystanders here, and rightly get NaN. */
static void frozen_repository(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct process *node = add_copies(stage, count);

	stage_drop_last_bystander(stage);
	stage_end_step(stage, "joins");
	kill(node->pid, SIGSTOP);
	publish_items(stage, count, 2);
	freeze(stage, node, 3);
	await_vouching(stage, node, count);
	stage_end_step(stage, "misses a change of each");
}

static void relay(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct process *first = add_copies(stage, count), *second = add_copies(stage, count);

	stage_end_step(stage, "two join in a chain");
	/* The second's own clients are no bystanders: a million repairs outlast --stale-after. */
	stage_drop_last_bystander(stage);
	stage_kill(stage, first);
	stage_pass(stage, 1);
	await_vouching(stage, second, count);
	stage_end_step(stage, "the first is killed");
}

static void lost_source(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);
	g_autofree char *address = g_strdup(stage->source->listen);

	publish_items(stage, count, 1);
	struct process *node = add_copies(stage, count);

	stage_end_step(stage, "a repository joins");
	stage_kill(stage, stage->source);
	stage_await_metric(stage, node, "unvouched_subscriptions", count, SIZE_MAX);
	stage_pass(stage, 3);
	stage_end_step(stage, "is killed (NaN is right)");
	stage_restart_source(stage, address);
	await_vouching(stage, node, count);
	stage_end_step(stage, "starts again");
}

static void new_owner(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct caller *client = follow_items(stage, stage_add_repository(stage, ""), count);

	stage_end_step(stage, "a client follows all");
	stage_add_source(stage, "--name=second --owns=site/");
	stage_await_count(stage, &client->nans, count);
	stage_await_metric(stage, stage->source, "items", 0, SPARE);
	stage_end_step(stage, "a second source claims all");
}

static void pause_for(struct stage *stage, double seconds, size_t count, const char *step)
{
	freeze(stage, stage->source, seconds);
	for (guint i = 2; i < stage->nodes->len; i++)
		await_vouching(stage, stage->nodes->pdata[i], count);
	stage_end_step(stage, step);
}

static void paused_source(struct stage *stage)
{
	enum { REPOSITORIES = 20 };
	size_t count = stage_count(stage, 100000);

	publish_items(stage, count, 1);
	for (int i = 0; i < REPOSITORIES; i++)
		add_copies(stage, count);
	stage_end_step(stage, "20 repositories join");
	pause_for(stage, 1.6, count, "for 1.6 s (NaN may be right)");
	pause_for(stage, 10, count, "for 10 s (NaN is right)");
}

static void ask_often(struct stage *stage, const char *command, const char *step)
{
	enum { TIMES = 1000 };
	struct caller *client = caller_open_resp(stage->source->listen);

	for (int i = 0; i < TIMES; i++) {
		caller_say(client, "%s", command);
		stage_await_replies(stage, client, 1);
	}
	stage_end_step(stage, step);
}

/* One machine cannot run the 10,000 that an overlay may have. */
static void members(struct stage *stage)
{
	for (size_t i = stage_count(stage, 200); i > 0; i--) {
		stage_add_repository(stage, "");
		stage_drop_last_bystander(stage);
	}
	stage_end_step(stage, "200 join");
	ask_often(stage, "STATUS", "1,000 STATUS");
	ask_often(stage, "PEERS", "1,000 PEERS");
}

const struct stall_case overlay_cases[] = {
	{"repository", repository, ""},
	{"frozen-repository", frozen_repository, ""},
	{"relay", relay, "--degree=2"},
	{"lost-source", lost_source, ""},
	{"members", members, ""},
	{"new-owner", new_owner, ""},
	{"paused-source", paused_source, ""},
	{"paused-source-with-relays", paused_source, "--degree=4"},
	{0},
};
