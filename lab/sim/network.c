#include "lab/sim/network.h"

#include "lab/sim/socket.h"

static struct machine *machine_of(struct site *site)
{
	return OWNER_OF(site, struct machine, site);
}

static void *machine_connect(void *context, struct trunk *trunk, const char *address)
{
	struct machine *machine = context;

	return sim_socket_connect(
		machine, g_hash_table_lookup(machine->network->by_address, address), trunk);
}

static void machine_log(void *context, const char *text)
{
	struct machine *machine = context;
	const struct network_hooks *hooks = &machine->network->hooks;

	if (hooks->log && !machine->site.is_dead)
		hooks->log(hooks->context, &machine->site, text);
}

static void machine_wake(struct agenda_event *alarm)
{
	node_run_timers(site_enter(&OWNER_OF(alarm, struct machine, alarm)->site));
}

static void machine_schedule_sockets(struct machine *machine)
{
	struct sim_socket *socket;

	LIST_FOREACH(socket, &machine->sockets, in_machine) {
		sim_socket_schedule(socket);
		sim_socket_schedule(socket->peer);
	}
}

static struct node_host machine_host(struct machine *machine)
{
	return (struct node_host){machine,
	                          machine_connect,
	                          sim_socket_send,
	                          sim_socket_close,
	                          machine_log,
	                          .is_connected = sim_socket_is_connected,
	                          .packet_header_size = PACKET_HEADER_SIZE,
	                          .reset = sim_socket_reset,
	                          .id = machine->network->machines->len};
}

static struct machine *machine_new(struct network *network, const char *address, nanos send_cost,
                                   void *owner)
{
	struct machine *machine = g_new(struct machine, 1);
	char *own_address = g_strdup(address);

	*machine = (struct machine){.site = {.owner = owner, .address = own_address},
	                            .network = network,
	                            .alarm.happen = machine_wake,
	                            .send_cost = send_cost};
	g_ptr_array_add(network->machines, machine);
	g_hash_table_insert(network->by_address, own_address, machine);
	return machine;
}

static void machine_free(void *data)
{
	struct machine *machine = data;

	g_slist_free(machine->cut_from);
	g_slist_free(machine->choked_to);
	g_free((char *)machine->site.address);
	g_free(machine);
}

struct network *network_new(const struct network_hooks *hooks)
{
	struct network *network = g_new(struct network, 1);

	*network = (struct network){.hooks = *hooks,
	                            .now = SECOND,
	                            .machines = g_ptr_array_new_with_free_func(machine_free),
	                            .by_address = g_hash_table_new(g_str_hash, g_str_equal)};
	STAILQ_INIT(&network->spare_packets);
	return network;
}

void network_free(struct network *network)
{
	for (unsigned i = 0; i < network->machines->len; i++) {
		struct machine *machine = network->machines->pdata[i];

		site_kill(&machine->site);
		node_free(machine->site.node);
	}
	for (struct packet *packet; (packet = packet_take(&network->spare_packets));)
		packet_free(packet);
	g_hash_table_unref(network->by_address);
	g_ptr_array_unref(network->machines);
	agenda_clear(&network->agenda);
	g_free(network);
}

struct site *network_add(struct network *network, const struct site_options *options, void *owner)
{
	struct machine *machine =
		machine_new(network, options->address, options->node.send_cost, owner);
	struct node_host host = machine_host(machine);
	struct federation_options joining = {options->name, options->address, options->join,
	                                     options->seed};
	struct site *site = &machine->site;

	machine->is_behind_nat = options->is_behind_nat;
	site->node = node_new(&options->node, &host);
	if (options->source)
		site->source = source_new(site->node, options->source);
	if (options->source && !options->name)
		joining.name = options->source->name ? options->source->name : DEFAULT_SOURCE_NAME;
	site->federation = federation_new(site->node, site->source, &joining);
	site_enter(site);
	site->publishing = publishing_new(site->node, site->source, &(struct publishing_host){0});
	if (site->source)
		federation_claim(site->federation, options->owns);
	return site;
}

struct site *network_add_source(struct network *network, const struct source_options *options,
                                void *owner)
{
	return network_add(network,
	                   &(struct site_options){options->node, .address = options->address,
	                                          .source = options},
	                   owner);
}

struct node *site_enter(struct site *site)
{
	machine_enter(machine_of(site));
	return site->node;
}

nanos network_now(const struct network *network)
{
	return network->now;
}

static void network_set_alarms(struct network *network)
{
	for (struct machine *machine; (machine = SLIST_FIRST(&network->entered));) {
		const struct site *site = &machine->site;
		nanos deadline =
			site->is_dead || site->is_frozen ? NEVER : node_deadline(site->node);

		SLIST_REMOVE_HEAD(&network->entered, in_entered);
		machine->is_entered = false;
		agenda_set(&network->agenda, &machine->alarm, MAX(deadline, network->now));
	}
}

bool network_step(struct network *network, nanos limit)
{
	network_set_alarms(network);

	nanos next = agenda_next_time(&network->agenda);

	if (next > limit || next == NEVER) {
		if (limit != NEVER)
			network->now = MAX(network->now, limit);
		return false;
	}
	struct agenda_event *event = agenda_take(&network->agenda);

	network->now = next;
	event->happen(event);
	return true;
}

void network_run_until(struct network *network, nanos time)
{
	while (network_step(network, time))
		continue;
}

bool network_run_until_quiet(struct network *network, nanos pause, nanos limit)
{
	network->busy_until = MAX(network->busy_until, network->now);
	while (network_step(network, MIN(network->busy_until + pause, limit)))
		continue;
	return network->busy_until + pause <= limit;
}

void site_set_uplink(struct site *site, double rate)
{
	machine_of(site)->uplink.rate = rate;
	machine_of(site)->network->counts_bytes = true;
}

void site_set_downlink(struct site *site, double rate)
{
	machine_of(site)->downlink.rate = rate;
	machine_of(site)->network->counts_bytes = true;
}

void site_kill(struct site *site)
{
	struct machine *machine = machine_of(site);

	site->is_dead = true;
	site_enter(site);
	while (!LIST_EMPTY(&machine->sockets))
		sim_socket_shut(LIST_FIRST(&machine->sockets));
}

void site_set_frozen(struct site *site, bool is_frozen)
{
	site->is_frozen = is_frozen;
	site_enter(site);
	machine_schedule_sockets(machine_of(site));
}

void site_set_side(struct site *site, unsigned side)
{
	machine_of(site)->side = side;
	machine_schedule_sockets(machine_of(site));
}

static void set_listed(GSList **list, struct site *site, bool is_listed)
{
	*list = g_slist_remove(*list, machine_of(site));
	if (is_listed)
		*list = g_slist_prepend(*list, machine_of(site));
}

void site_set_deaf(struct site *site, struct site *to, bool is_deaf)
{
	set_listed(&machine_of(site)->cut_from, to, is_deaf);
	machine_schedule_sockets(machine_of(site));
}

void site_set_cut(struct site *a, struct site *b, bool is_cut)
{
	site_set_deaf(a, b, is_cut);
	site_set_deaf(b, a, is_cut);
}

void site_reset_links(struct site *a, struct site *b)
{
	struct sim_socket *socket;

	LIST_FOREACH(socket, &machine_of(a)->sockets, in_machine)
		if (socket->peer->machine == machine_of(b)) {
			sim_socket_reset_peer(socket);
			sim_socket_reset_peer(socket->peer);
		}
}

void site_set_choked(struct site *from, struct site *to, bool is_choked)
{
	struct machine *machine = machine_of(from);
	struct sim_socket *socket;

	set_listed(&machine->choked_to, to, is_choked);
	LIST_FOREACH(socket, &machine->sockets, in_machine)
		sim_socket_resume(socket);
}
