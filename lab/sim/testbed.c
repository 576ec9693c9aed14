#include "lab/sim/testbed.h"

#include "core/clients/subscriber.h"
#include "core/link/rate_limit.h"

/*
 * A newcomer measures its delay to this many members at most. In a larger overlay, measuring every
 * pair would take longer than the run itself.
 */
enum { MOST_FIRST_PROBES = 256 };

/*
 * The client for one interest. It subscribes at the interest's tolerance, but is shown every value
 * that its repository holds, so that the meter measures the repository's copy.
 */
struct mirror {
	struct subscriber subscriber;
	struct testbed *testbed;
};

/* A node of the scenario. It outlasts restarts, each of which gives it a new site. */
struct participant {
	struct testbed *testbed;
	unsigned node;
	struct site *site;
	size_t first_interest;
	size_t interest_count;
	bool lacks_values; /* a source that has started or thawed, and is yet to be fed */
	unsigned deaths;   /* faults that keep it dead at present */
	unsigned freezes;  /* faults that keep it frozen at present */
	GSList *sides;     /* of the partitions that it is in, the latest first */
};

static bool participant_is_source(const struct participant *participant)
{
	return participant->node < scenario_source_count(participant->testbed->workload->scenario);
}

static const char *participant_name(const struct participant *participant)
{
	return participant->testbed->workload->scenario->names->pdata[participant->node];
}

static nanos delay_between(G_GNUC_UNUSED void *context, const struct site *from,
                           const struct site *to)
{
	const struct participant *sender = from->owner, *receiver = to->owner;

	return scenario_delay(sender->testbed->workload->scenario, sender->node, receiver->node);
}

static void mirror_show(struct mirror *mirror, const struct value *value)
{
	struct testbed *testbed = mirror->testbed;

	fidelity_note_copy(testbed->fidelity, (size_t)(mirror - testbed->mirrors), value,
	                   network_now(testbed->network));
}

static bool mirror_deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	mirror_show((struct mirror *)subscriber, &delivery->reading->value);
	return true;
}

static void mirror_attach(struct mirror *mirror, const struct interest *interest, struct node *node)
{
	static const struct subscriber_kind kind = {mirror_deliver, .mirrors_node = true};
	g_autofree char *text = g_strconcat(interest->item, "@", interest->tolerance_text, NULL);
	struct channel *channel = channel_open(node, CHANNEL_ITEM, span_of(text), NULL);

	subscriber_init(&mirror->subscriber, node, &kind);
	subscriber_add(&mirror->subscriber, channel);
	channel_unref(node, channel);
}

static void participant_stop(struct participant *participant)
{
	struct mirror *mirrors = participant->testbed->mirrors;

	if (!participant->site || participant->site->is_dead)
		return;
	site_kill(participant->site);
	for (size_t i = 0; i < participant->interest_count; i++) {
		subscriber_clear(&mirrors[participant->first_interest + i].subscriber);
		mirror_show(&mirrors[participant->first_interest + i], &value_nan);
	}
}

static struct value value_of(const char *text)
{
	struct value value;

	value_parse(&value, text, strlen(text), NULL);
	return value;
}

static void publish_at_source(struct testbed *testbed, size_t item, const struct value *value)
{
	struct site *site = testbed->participants[testbed->owners[item]].site;

	if (!site || site->is_dead || site->is_frozen)
		return;
	site_enter(site);
	source_publish(site->source, span_of(testbed->workload->recording->items->pdata[item]),
	               value, NULL);
}

void testbed_publish(struct testbed *testbed, size_t item, const char *text)
{
	struct value value = value_of(text);

	testbed->latest_values[item] = text;
	fidelity_note_source(testbed->fidelity, item, &value, network_now(testbed->network));
	publish_at_source(testbed, item, &value);
}

static bool awaits_values(const struct participant *participant)
{
	const struct site *site = participant->site;

	return participant->lacks_values && !site->is_dead && !site->is_frozen;
}

bool testbed_feed_sources(struct testbed *testbed)
{
	const struct workload *workload = testbed->workload;
	bool are_all_fed = true;

	for (unsigned node = 0; node < scenario_source_count(workload->scenario); node++) {
		struct participant *source = &testbed->participants[node];

		if (awaits_values(source) && federation_knows_owners(source->site->federation)) {
			source->lacks_values = false;
			for (size_t item = 0; item < workload->recording->items->len; item++)
				if (testbed->owners[item] == node)
					testbed_publish(testbed, item,
					                testbed->latest_values[item]);
		}
		are_all_fed &= !awaits_values(source);
	}
	return are_all_fed;
}

void testbed_run_until(struct testbed *testbed, nanos time)
{
	while (!testbed_feed_sources(testbed) && network_step(testbed->network, time))
		continue;
	network_run_until(testbed->network, time);
}

static double participant_uplink(const struct participant *participant)
{
	return scenario_uplink(participant->testbed->workload->scenario, participant->node);
}

static struct node_options participant_options(const struct participant *participant)
{
	struct node_options options = participant->testbed->options.node;

	options.bandwidth = rate_lower(options.bandwidth, participant_uplink(participant));
	return options;
}

/* The seeds are all the other sources, so that a node can come back whichever of them is away. */
static GStrv list_seeds(const struct participant *participant)
{
	const struct testbed *testbed = participant->testbed;
	g_autoptr(GStrvBuilder) seeds = g_strv_builder_new();

	for (unsigned node = 0; node < scenario_source_count(testbed->workload->scenario); node++)
		if (node != participant->node && testbed->participants[node].site)
			g_strv_builder_add(seeds, participant_name(&testbed->participants[node]));
	return g_strv_builder_end(seeds);
}

static struct site *add_site(struct participant *participant)
{
	const struct testbed *testbed = participant->testbed;
	struct source_options source = testbed->options;
	g_auto(GStrv) seeds = list_seeds(participant);
	struct site_options options = {
		.node = participant_options(participant),
		.address = participant_name(participant),
		.join = (const char *const *)seeds,
		.seed = testbed->workload->seed + testbed->sites->len,
	};

	if (participant_is_source(participant)) {
		source.node = options.node;
		source.name = source.address = options.address;
		source.epoch = (uint64_t)(testbed->sites->len + 1) << 32 | testbed->workload->seed;
		source.first_probes = MOST_FIRST_PROBES;
		options.source = &source;
		options.owns = scenario_prefixes(testbed->workload->scenario, participant->node);
	}
	return network_add(testbed->network, &options, participant);
}

struct site *testbed_start(struct testbed *testbed, unsigned node)
{
	struct participant *participant = &testbed->participants[node];

	participant->site = add_site(participant);
	participant->lacks_values = participant_is_source(participant);
	testbed_feed_sources(testbed);
	for (size_t i = 0; i < participant->interest_count; i++) {
		size_t interest = participant->first_interest + i;

		mirror_attach(&testbed->mirrors[interest],
		              scenario_interest(testbed->workload->scenario, interest),
		              participant->site->node);
	}
	if (scenario_has_uplinks(testbed->workload->scenario) ||
	    testbed->options.node.bandwidth > 0)
		site_set_uplink(participant->site, participant_uplink(participant));
	g_ptr_array_add(testbed->sites, participant->site);
	return participant->site;
}

const struct source *testbed_source(const struct testbed *testbed, unsigned node)
{
	return testbed->participants[node].site->source;
}

static void participant_follow_faults(struct participant *participant)
{
	bool thaws = participant->site->is_frozen && participant->freezes == 0;

	if (participant->deaths > 0)
		participant_stop(participant);
	else if (participant->site->is_dead)
		testbed_start(participant->testbed, participant->node);
	site_set_side(participant->site,
	              participant->sides ? GPOINTER_TO_UINT(participant->sides->data) : 0);
	site_set_frozen(participant->site, participant->freezes > 0);
	participant->lacks_values |= thaws && participant_is_source(participant);
	testbed_feed_sources(participant->testbed);
}

void testbed_begin_fault(struct testbed *testbed, const struct fault *fault)
{
	struct participant *victim = &testbed->participants[fault->node];

	if (fault->kind == FAULT_PARTITION)
		victim->sides = g_slist_prepend(victim->sides, GUINT_TO_POINTER(fault->side));
	else if (fault->kind == FAULT_FREEZE)
		victim->freezes++;
	else
		victim->deaths++;
	participant_follow_faults(victim);
}

void testbed_end_fault(struct testbed *testbed, const struct fault *fault)
{
	struct participant *victim = &testbed->participants[fault->node];

	if (fault->kind == FAULT_PARTITION)
		victim->sides = g_slist_remove(victim->sides, GUINT_TO_POINTER(fault->side));
	else if (fault->kind == FAULT_FREEZE)
		victim->freezes--;
	else
		victim->deaths--;
	participant_follow_faults(victim);
}

/* Interests, mirrors and the meter's copies all have the same numbers. */
static void meter_interests(struct testbed *testbed)
{
	const struct scenario *scenario = testbed->workload->scenario;

	for (size_t i = 0; i < scenario->interests->len; i++) {
		const struct interest *interest = scenario_interest(scenario, i);
		struct participant *participant = &testbed->participants[interest->node];
		size_t item;

		recording_find(testbed->workload->recording, interest->item, &item);
		if (participant->interest_count++ == 0)
			participant->first_interest = i;
		testbed->mirrors[i].testbed = testbed;
		fidelity_add_copy(testbed->fidelity, interest->node, item, &interest->tolerance);
	}
}

struct testbed *testbed_new(const struct workload *workload, const struct source_options *options,
                            struct network_hooks hooks)
{
	unsigned nodes = workload->scenario->names->len, items = workload->recording->items->len;
	struct testbed *testbed = g_new(struct testbed, 1);

	hooks.delay = delay_between;
	hooks.delays_are_fixed = true;
	*testbed = (struct testbed){
		.network = network_new(&hooks),
		.fidelity = fidelity_new(nodes, items),
		.sites = g_ptr_array_new(),
		.workload = workload,
		.options = *options,
		.participants = g_new(struct participant, nodes),
		.mirrors = g_new0(struct mirror, workload->scenario->interests->len),
		.owners = scenario_owners(workload->scenario, workload->recording),
		.latest_values =
			g_memdup2(workload->recording->first_values, items * sizeof(char *)),
	};
	testbed->options.node.without_heartbeats = !workload->sends_heartbeats;
	for (unsigned node = 0; node < nodes; node++)
		testbed->participants[node] =
			(struct participant){.testbed = testbed, .node = node};
	meter_interests(testbed);
	return testbed;
}

void testbed_free(struct testbed *testbed)
{
	for (unsigned node = 0; node < testbed->workload->scenario->names->len; node++) {
		participant_stop(&testbed->participants[node]);
		g_slist_free(testbed->participants[node].sides);
	}
	network_free(testbed->network);
	fidelity_free(testbed->fidelity);
	g_ptr_array_unref(testbed->sites);
	g_free(testbed->participants);
	g_free(testbed->mirrors);
	g_free(testbed->owners);
	g_free((void *)testbed->latest_values);
	g_free(testbed);
}
