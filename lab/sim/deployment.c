#include "lab/sim/deployment.h"

#include "core/clients/subscriber.h"
#include "core/protocol/delegated.h"
#include "lab/sim/upkeep.h"

#include <inttypes.h>
#include <math.h>

/* The time between two steps of a part's random walk. */
#define STEP (100 * MILLISECOND)
/* A long setting spares most of the heartbeats, and nothing fails here. */
#define STALE_AFTER (30 * SECOND)

struct reader {
	struct subscriber subscriber;
	double value;
};

struct deployment {
	const struct problem *problem;
	struct network *network;
	GRand *random;
	/* The next three arrays are indexed by the number of the node. */
	member_id numbers[PROBLEM_NODES + 1];
	struct site *sites[PROBLEM_NODES + 1];
	double values[PROBLEM_NODES + 1];
	struct reader readers[PROBLEM_QUERIES];
	struct deployment_result totals;
};

static nanos delay(void *context, const struct site *from, const struct site *to)
{
	const struct deployment *deployment = context;

	return (nanos)(SECOND * internet_delay(deployment->problem->internet,
	                                       *(member_id *)from->owner, *(member_id *)to->owner));
}

static bool assigns_delegate(const struct message *message)
{
	if (message->kind != MESSAGE_ASSIGN || message->assign.provider == MEMBER_NONE)
		return false;
	struct span name = message->assign.item;

	return name_take_delegate(&name);
}

static void count(void *context, const struct journey *journey)
{
	struct deployment *deployment = context;
	double seconds = nanos_to_seconds(journey->arrival - journey->sent);

	deployment->totals.moves += assigns_delegate(journey->message);
	if (journey->message->kind == MESSAGE_UPDATE)
		deployment->totals.usage += seconds;
	else if (!upkeep_includes(journey->message))
		deployment->totals.control_usage += seconds;
}

/* A source's one item has the same name as the source. */
static char *name_of(member_id node)
{
	return g_strdup_printf("n%03" PRIu64, node);
}

static void start_node(struct deployment *deployment, member_id node, enum search_order search)
{
	member_id first = deployment->problem->sources[0].source;
	g_autofree char *name = name_of(node);
	g_autofree char *seed = node == first ? NULL : name_of(first);
	struct source_options source = {
		.name = name, .epoch = node, .address = name, .query_search = search};
	struct site_options options = {
		.node = {.degree = PROBLEM_NODES, .stale_after = STALE_AFTER},
		.address = name,
		.join = (const char *[]){seed, NULL},
		.source = problem_source_at(deployment->problem, node) ? &source : NULL,
		.owns = (const char *[]){name, NULL},
		.seed = (uint32_t)node};

	deployment->numbers[node] = node;
	deployment->sites[node] =
		network_add(deployment->network, &options, &deployment->numbers[node]);
}

static void run_for(const struct deployment *deployment, nanos duration)
{
	network_run_until(deployment->network, network_now(deployment->network) + duration);
}

static void start_nodes(struct deployment *deployment, enum search_order search)
{
	for (unsigned i = 0; i < PROBLEM_SOURCES; i++)
		start_node(deployment, deployment->problem->sources[i].source, search);
	run_for(deployment, 5 * SECOND);
	for (member_id node = 1; node <= PROBLEM_NODES; node++)
		if (!deployment->sites[node])
			start_node(deployment, node, search);
	run_for(deployment, 5 * SECOND);
}

static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	OWNER_OF(subscriber, struct reader, subscriber)->value =
		g_ascii_strtod(delivery->reading->value.text, NULL);
	return true;
}

static void subscribe(struct deployment *deployment, const struct plan_request *query,
                      struct reader *reader)
{
	static const struct subscriber_kind kind = {.deliver = deliver};
	struct node *node = site_enter(deployment->sites[query->reader]);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < query->part_count; i++) {
		g_autofree char *item = name_of(query->parts[i].source);

		g_string_append_printf(text, "%c%s", i ? '+' : '=', item);
	}
	g_string_append_printf(text, "@%.0f", query->radius);
	struct channel *channel = channel_open(node, CHANNEL_ITEM, span_of(text->str), NULL);

	reader->value = NAN;
	subscriber_init(&reader->subscriber, node, &kind);
	subscriber_add(&reader->subscriber, channel);
	channel_unref(node, channel);
}

static void take_step(struct deployment *deployment, const struct plan_part *part)
{
	double reach = sqrt(3 * part->variance * nanos_to_seconds(STEP));
	double *walk = &deployment->values[part->source];
	struct site *site = deployment->sites[part->source];
	char text[G_ASCII_DTOSTR_BUF_SIZE];
	struct value value;

	*walk += g_rand_double_range(deployment->random, -reach, reach);
	g_ascii_formatd(text, sizeof(text), "%.4f", *walk);
	value_parse(&value, text, strlen(text), NULL);
	site_enter(site);
	source_publish(site->source, span_of(site->address), &value, NULL);
}

static unsigned count_wrong_readers(const struct deployment *deployment)
{
	unsigned wrong = 0;

	for (unsigned i = 0; i < PROBLEM_QUERIES; i++) {
		const struct plan_request *query = &deployment->problem->queries[i];
		double error = deployment->readers[i].value;

		for (unsigned part = 0; part < query->part_count; part++)
			error -= deployment->values[query->parts[part].source];
		wrong += !(fabs(error) <= query->radius);
	}
	return wrong;
}

/* Returns the means. The readers are judged once in each step, at a random time. */
static struct deployment_result play(struct deployment *deployment, nanos duration)
{
	double seconds = nanos_to_seconds(duration), wrong = 0, judged = 0;

	deployment->totals = (struct deployment_result){0};
	for (nanos played = 0; played < duration; played += STEP) {
		nanos pause = g_rand_int_range(deployment->random, 0, STEP);

		for (unsigned i = 0; i < PROBLEM_SOURCES; i++)
			take_step(deployment, &deployment->problem->sources[i]);
		run_for(deployment, pause);
		wrong += count_wrong_readers(deployment);
		judged += PROBLEM_QUERIES;
		run_for(deployment, STEP - pause);
	}
	return (struct deployment_result){deployment->totals.usage / seconds,
	                                  deployment->totals.control_usage / seconds,
	                                  100 * wrong / judged, deployment->totals.moves};
}

struct deployment_result deployment_run(const struct problem *problem, enum search_order search,
                                        nanos duration)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct deployment *deployment = g_new0(struct deployment, 1);

	deployment->problem = problem;
	deployment->random = random;
	deployment->network = network_new(
		&(struct network_hooks){deployment, delay, count, .delays_are_fixed = true});
	start_nodes(deployment, search);
	for (unsigned i = 0; i < PROBLEM_QUERIES; i++)
		subscribe(deployment, &problem->queries[i], &deployment->readers[i]);
	play(deployment, duration);
	struct deployment_result result = play(deployment, duration);

	for (unsigned i = 0; i < PROBLEM_QUERIES; i++) {
		site_enter(deployment->sites[problem->queries[i].reader]);
		subscriber_clear(&deployment->readers[i].subscriber);
	}
	network_free(deployment->network);
	return result;
}
