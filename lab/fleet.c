#include "lab/fleet.h"

#include "core/clients/subscriber.h"

/* All delays are known up to here. Beyond it, measuring them all would outweigh the run. */
enum { MOST_FIRST_PROBES = 256 };

/* One interest: a client that asks for the tolerance, and sees all that its repository holds. */
struct mirror {
	struct subscriber subscriber;
	struct fleet *fleet;
};

/* A node of the scenario, through all its lives. */
struct participant {
	struct fleet *fleet;
	unsigned node;
	struct site *site;
	size_t first_interest;
	size_t interest_count;
	unsigned deaths;  /* faults that keep it dead at present */
	unsigned freezes; /* and frozen */
	GSList *sides;    /* of the partitions that it is in, the latest first */
};

static const char *participant_name(const struct participant *participant)
{
	return participant->fleet->workload->scenario->names->pdata[participant->node];
}

static nanos delay_between(void *context, const struct site *from, const struct site *to)
{
	const struct participant *sender = from->owner, *receiver = to->owner;

	(void)context;
	return scenario_delay(sender->fleet->workload->scenario, sender->node, receiver->node);
}

static void mirror_show(struct mirror *mirror, const struct value *value)
{
	struct fleet *fleet = mirror->fleet;

	fidelity_note_copy(fleet->fidelity, (size_t)(mirror - fleet->mirrors), value,
	                   network_now(fleet->network));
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
	channel_release(node, channel);
}

static void participant_stop(struct participant *participant)
{
	struct mirror *mirrors = participant->fleet->mirrors;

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

static void publish_at_source(struct fleet *fleet, size_t item, const struct value *value)
{
	struct site *site = fleet->participants[SCENARIO_SOURCE].site;

	if (!site || site->is_dead || site->is_frozen)
		return;
	site_enter(site);
	source_publish(site->source, span_of(fleet->workload->recording->items->pdata[item]), value,
	               NULL);
}

void fleet_publish(struct fleet *fleet, size_t item, const char *text)
{
	struct value value = value_of(text);

	fleet->latest_values[item] = text;
	fidelity_note_source(fleet->fidelity, item, &value, network_now(fleet->network));
	publish_at_source(fleet, item, &value);
}

static void publish_latest(struct fleet *fleet)
{
	for (size_t item = 0; item < fleet->workload->recording->items->len; item++)
		fleet_publish(fleet, item, fleet->latest_values[item]);
}

static void start_source(struct participant *participant)
{
	struct fleet *fleet = participant->fleet;
	struct source_options options = fleet->options;

	options.epoch = (uint64_t)(fleet->sites->len + 1) << 32 | fleet->workload->seed;
	options.address = participant_name(participant);
	options.first_probes = MOST_FIRST_PROBES;
	participant->site = network_add_source(fleet->network, &options, participant);
	publish_latest(fleet);
}

static void start_repository(struct participant *participant)
{
	struct fleet *fleet = participant->fleet;
	const struct repository_options options = {
		.node = fleet->options.node,
		.address = participant_name(participant),
		.source_address = participant_name(&fleet->participants[SCENARIO_SOURCE]),
		.seed = fleet->workload->seed + fleet->sites->len,
	};

	participant->site = network_add_repository(fleet->network, &options, participant);
	for (size_t i = 0; i < participant->interest_count; i++) {
		size_t interest = participant->first_interest + i;

		mirror_attach(&fleet->mirrors[interest],
		              scenario_interest(fleet->workload->scenario, interest),
		              participant->site->node);
	}
}

struct site *fleet_start(struct fleet *fleet, unsigned node)
{
	struct participant *participant = &fleet->participants[node];

	if (node == SCENARIO_SOURCE)
		start_source(participant);
	else
		start_repository(participant);
	g_ptr_array_add(fleet->sites, participant->site);
	return participant->site;
}

const struct source *fleet_source(const struct fleet *fleet)
{
	return fleet->participants[SCENARIO_SOURCE].site->source;
}

static void participant_follow_faults(struct participant *participant)
{
	bool thaws = participant->site->is_frozen && participant->freezes == 0;

	if (participant->deaths > 0)
		participant_stop(participant);
	else if (participant->site->is_dead)
		fleet_start(participant->fleet, participant->node);
	site_set_side(participant->site,
	              participant->sides ? GPOINTER_TO_UINT(participant->sides->data) : 0);
	site_set_frozen(participant->site, participant->freezes > 0);
	if (thaws && participant->node == SCENARIO_SOURCE)
		publish_latest(participant->fleet);
}

void fleet_begin_fault(struct fleet *fleet, const struct fault *fault)
{
	struct participant *victim = &fleet->participants[fault->node];

	if (fault->kind == FAULT_PARTITION)
		victim->sides = g_slist_prepend(victim->sides, GUINT_TO_POINTER(fault->side));
	else if (fault->kind == FAULT_FREEZE)
		victim->freezes++;
	else
		victim->deaths++;
	participant_follow_faults(victim);
}

void fleet_end_fault(struct fleet *fleet, const struct fault *fault)
{
	struct participant *victim = &fleet->participants[fault->node];

	if (fault->kind == FAULT_PARTITION)
		victim->sides = g_slist_remove(victim->sides, GUINT_TO_POINTER(fault->side));
	else if (fault->kind == FAULT_FREEZE)
		victim->freezes--;
	else
		victim->deaths--;
	participant_follow_faults(victim);
}

/* Interests, mirrors and the meter's copies all have the same numbers. */
static void meter_interests(struct fleet *fleet)
{
	const struct scenario *scenario = fleet->workload->scenario;

	for (size_t i = 0; i < scenario->interests->len; i++) {
		const struct interest *interest = scenario_interest(scenario, i);
		struct participant *participant = &fleet->participants[interest->node];
		size_t item;

		recording_find(fleet->workload->recording, interest->item, &item);
		if (participant->interest_count++ == 0)
			participant->first_interest = i;
		fleet->mirrors[i].fleet = fleet;
		fidelity_add_copy(fleet->fidelity, interest->node, item, &interest->tolerance);
	}
}

struct fleet *fleet_new(const struct workload *workload, const struct source_options *options,
                        struct network_hooks hooks)
{
	unsigned nodes = workload->scenario->names->len, items = workload->recording->items->len;
	struct fleet *fleet = g_new(struct fleet, 1);

	hooks.delay = delay_between;
	hooks.delays_are_fixed = true;
	*fleet = (struct fleet){
		.network = network_new(&hooks),
		.fidelity = fidelity_new(nodes, items),
		.sites = g_ptr_array_new(),
		.workload = workload,
		.options = *options,
		.participants = g_new(struct participant, nodes),
		.mirrors = g_new0(struct mirror, workload->scenario->interests->len),
		.latest_values =
			g_memdup2(workload->recording->first_values, items * sizeof(char *)),
	};
	fleet->options.node.without_heartbeats = workload->faults->len == 0;
	for (unsigned node = 0; node < nodes; node++)
		fleet->participants[node] = (struct participant){.fleet = fleet, .node = node};
	meter_interests(fleet);
	return fleet;
}

void fleet_free(struct fleet *fleet)
{
	for (unsigned node = 0; node < fleet->workload->scenario->names->len; node++) {
		participant_stop(&fleet->participants[node]);
		g_slist_free(fleet->participants[node].sides);
	}
	network_free(fleet->network);
	fidelity_free(fleet->fidelity);
	g_ptr_array_unref(fleet->sites);
	g_free(fleet->participants);
	g_free(fleet->mirrors);
	g_free((void *)fleet->latest_values);
	g_free(fleet);
}
