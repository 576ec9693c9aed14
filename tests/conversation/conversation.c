#include "tests/conversation/conversation.h"

#include "tests/conversation/relay.h"
#include "tests/conversation/talker.h"
#include "tests/store/memory_store.h"

#define PATIENCE (8 * G_TIME_SPAN_SECOND)
#define TIME_STEP (400 * MILLISECOND)

/* A node that dials another takes a few rounds in which no byte moves. */
enum { MOST_NODES = 3, TALKERS = 4, QUIET_ROUNDS = 3, MOST_ROUNDS = 200, MOST_BURST = 256 };
enum { STEPS_TO_RECOVER = 40 };

struct conversation {
	struct script script;
	struct conversation_totals *totals;
	struct local_node nodes[MOST_NODES]; /* the source first */
	struct relay *relays[MOST_NODES];    /* one in front of each */
	unsigned node_count;
	struct talker *talkers[TALKERS]; /* may be NULL */

	struct memory_store *store; /* the source's, or NULL */
	struct journal *journal;
	bool fails_next_commit;
};

/* Returns whether there was anything to write. */
static bool commit(struct conversation *conversation)
{
	const struct batch *batch =
		conversation->store ? journal_next_batch(conversation->journal) : NULL;

	if (!batch)
		return false;
	if (conversation->fails_next_commit) {
		conversation->fails_next_commit = false;
		journal_failed(conversation->journal, "the disk is full");
	} else {
		memory_store_write(conversation->store, batch);
		journal_committed(conversation->journal);
	}
	return true;
}

static bool run_round(struct conversation *conversation)
{
	bool is_busy = commit(conversation);

	for (int i = 0; i < TALKERS; i++)
		is_busy |= conversation->talkers[i] && talker_turn(conversation->talkers[i]);
	for (unsigned i = 0; i < conversation->node_count; i++) {
		is_busy |= relay_turn(conversation->relays[i]);
		local_node_turn(&conversation->nodes[i]);
	}
	return is_busy;
}

static void settle(struct conversation *conversation)
{
	for (int round = 0, quiet = 0; quiet < QUIET_ROUNDS && round < MOST_ROUNDS; round++) {
		sandbox_pass_time(100 * MICROSECOND);
		quiet = run_round(conversation) ? 0 : quiet + 1;
	}
}

static unsigned choose_node(struct conversation *conversation)
{
	return script_choose(&conversation->script, conversation->node_count);
}

static void start_node(struct conversation *conversation, unsigned index)
{
	struct local_node *node = &conversation->nodes[index];

	local_node_start(node);
	if (index == 0 && conversation->store) {
		conversation->journal =
			memory_store_load(conversation->store, node->server->source);
		conversation->fails_next_commit = false;
		commit(conversation);
	}
	relay_lead_to(conversation->relays[index], node->addresses[PORT_RESP]);
}

static void dismiss(struct conversation *conversation, struct talker **talker)
{
	for (int i = 0; *talker && i < DIALECT_COUNT; i++) {
		struct deliveries *total = &conversation->totals->deliveries[i];
		const struct deliveries *own = &(*talker)->deliveries;

		if (dialects[i] == (*talker)->dialect) {
			total->count += own->count;
			total->longest_channel = MAX(total->longest_channel, own->longest_channel);
		}
	}
	g_clear_pointer(talker, talker_free);
}

/* Connects a new talker if the chosen one is absent or has ended. */
static struct talker *choose_talker(struct conversation *conversation)
{
	struct talker **talker = &script_pick(&conversation->script, conversation->talkers);

	if (*talker && (*talker)->has_ended)
		dismiss(conversation, talker);
	if (!*talker) {
		const struct dialect *dialect = script_pick(&conversation->script, dialects);

		*talker = talker_new(dialect, &conversation->nodes[choose_node(conversation)],
		                     &conversation->script);
	}
	return *talker;
}

static void send_requests(struct conversation *conversation)
{
	struct script *script = &conversation->script;
	struct talker *talker = choose_talker(conversation);

	do
		talker->dialect->request(script, talker->endpoint.unsent);
	while (script_one_in(script, 3));
	if (script_one_in(script, 4))
		talker->first_piece = script_choose(script, 256);
}

static void send_junk(struct conversation *conversation)
{
	struct talker *talker = choose_talker(conversation);
	GString *unsent = talker->endpoint.unsent;

	talker->is_garbled = true;
	talker->dialect->request(&conversation->script, unsent);
	g_string_truncate(unsent, script_choose(&conversation->script, 256));
	grammar_junk(&conversation->script, unsent);
}

static void hang_up(struct conversation *conversation)
{
	dismiss(conversation, &script_pick(&conversation->script, conversation->talkers));
}

static void stall_or_resume(struct conversation *conversation)
{
	struct talker *talker = choose_talker(conversation);

	talker->is_stalled = !talker->is_stalled;
}

/* Returns false if the source has refused it. */
static bool publish(struct conversation *conversation, struct span item, struct span value)
{
	struct server *source = conversation->nodes[0].server;

	server_update_time(source);
	while (local_publish(source, item, value) < 0)
		if (!commit(conversation))
			return false;
	return true;
}

/* A burst of one item, which goes back and forth between two values. */
static void publish_values(struct conversation *conversation)
{
	struct script *script = &conversation->script;
	g_autoptr(GString) item = g_string_new(NULL);
	g_autoptr(GString) value = g_string_new(NULL);
	unsigned count = script_one_in(script, 8) ? script_choose(script, MOST_BURST) : 1;

	grammar_item(script, item);
	grammar_value(script, value);
	for (unsigned i = 0; i < count; i++)
		publish(conversation, (struct span){item->str, item->len},
		        span_of(i % 2 ? "-1000" : value->str));
	if (script->has_only_customers)
		publish(conversation, span_of("B"), span_of(GRAMMAR_SECRET_DIGITS));
}

/* In steps the heartbeats go on. After one leap, every node finds its links timed out. */
static void pass_time(struct conversation *conversation)
{
	unsigned steps = 1 + script_choose(&conversation->script, 12);
	bool leaps = script_one_in(&conversation->script, 4);

	for (; steps > 0; steps--) {
		sandbox_pass_time(TIME_STEP);
		if (!leaps)
			settle(conversation);
	}
}

/* If the chosen node has no link, the source probably has. */
static void damage_link(struct conversation *conversation)
{
	struct relay *relay = conversation->relays[choose_node(conversation)];

	conversation->totals->faults +=
		relay_damage(relay, &conversation->script) ||
		relay_damage(conversation->relays[0], &conversation->script);
}

static void restart_node(struct conversation *conversation)
{
	unsigned index = choose_node(conversation);

	local_node_stop(&conversation->nodes[index]);
	start_node(conversation, index);
}

static void change_key(struct conversation *conversation)
{
	struct local_node *node = &conversation->nodes[choose_node(conversation)];

	if (node->token)
		local_node_reload(node, script_word(&conversation->script, SIGNING_SECRET,
		                                    GRAMMAR_OTHER_SECRET));
}

static void fill_disk(struct conversation *conversation)
{
	conversation->fails_next_commit = true;
}

/* A step that is listed more often is taken more often. */
static void (*const steps[])(struct conversation *conversation) = {
	send_requests, send_requests,  send_requests,   send_requests,  send_requests,
	send_requests, publish_values, publish_values,  publish_values, damage_link,
	damage_link,   pass_time,      stall_or_resume, hang_up,        send_junk,
	restart_node,  fill_disk,      change_key,
};

static void start_nodes(struct conversation *conversation)
{
	static const char *const names[MOST_NODES] = {"source", "near", "far"};
	struct script *script = &conversation->script;
	const char *token = script_one_in(script, 4) ? GRAMMAR_TOKEN : NULL;
	/* With a degree of 1, one repository feeds the other. */
	unsigned degree = 1 + script_choose(script, 2);

	script->has_only_customers = token && !script_one_in(script, 3);
	conversation->store = script_one_in(script, 2) ? memory_store_new() : NULL;
	conversation->node_count = 2 + script_choose(script, MOST_NODES - 1);
	for (unsigned i = 0; i < conversation->node_count; i++) {
		conversation->relays[i] = relay_new();
		conversation->nodes[i] = (struct local_node){
			.name = names[i],
			.advertised = relay_address(conversation->relays[i]),
			.source_address = i > 0 ? conversation->nodes[0].advertised : NULL,
			.token = token,
			.secret = token ? SIGNING_SECRET : NULL,
			.degree = degree,
		};
		start_node(conversation, i);
	}
}

/* Replaces the talkers with one at each node, which follows PROBE_ITEM. */
static void start_probes(struct conversation *conversation)
{
	struct script plain = {0};

	for (int i = 0; i < TALKERS; i++)
		dismiss(conversation, &conversation->talkers[i]);
	for (unsigned i = 0; i < conversation->node_count; i++) {
		const struct dialect *dialect =
			dialects[(conversation->totals->faults + i) % DIALECT_COUNT];

		relay_cut_damaged(conversation->relays[i]);
		conversation->talkers[i] = talker_new(dialect, &conversation->nodes[i], &plain);
		dialect->probe(&plain, conversation->talkers[i]->endpoint.unsent);
	}
}

static void check_that_values_get_through(struct conversation *conversation)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE;

	start_probes(conversation);
	while (!publish(conversation, span_of(PROBE_ITEM), span_of("42.5"))) {
		if (g_get_monotonic_time() > deadline)
			g_error("the source no longer takes values");
		sandbox_pass_time(TIME_STEP);
		settle(conversation);
	}
	for (unsigned i = 0; i < conversation->node_count; i++) {
		const struct talker *talker = conversation->talkers[i];

		for (int step = 1; strcmp(talker->deliveries.latest.text, "42.5") != 0; step++) {
			if (step % STEPS_TO_RECOVER == 0)
				relay_reset_if_corrupted(conversation->relays[0]);
			if (g_get_monotonic_time() > deadline)
				g_error("values no longer reach a client of %s over %s",
				        conversation->nodes[i].name, talker->dialect->name);
			sandbox_pass_time(TIME_STEP);
			settle(conversation);
		}
	}
	for (unsigned i = 0; i < conversation->node_count; i++)
		g_clear_pointer(&conversation->talkers[i], talker_free);
}

void conversation_play(struct script script, struct conversation_totals *totals)
{
	struct conversation conversation = {.script = script, .totals = totals};

	start_nodes(&conversation);
	/* Without this, the first steps come while the repositories are still joining. */
	if (!script_one_in(&conversation.script, 4))
		settle(&conversation);
	while (conversation.script.left > 0) {
		script_pick(&conversation.script, steps)(&conversation);
		if (script_one_in(&conversation.script, 4))
			run_round(&conversation);
		else
			settle(&conversation);
	}
	check_that_values_get_through(&conversation);
	for (unsigned i = conversation.node_count; i-- > 0;) {
		local_node_stop(&conversation.nodes[i]);
		relay_free(conversation.relays[i]);
	}
	g_clear_pointer(&conversation.store, memory_store_free);
}
