#include "lab/sim/socket.h"

void machine_enter(struct machine *machine)
{
	struct network *network = machine->network;

	if (!machine->is_entered)
		SLIST_INSERT_HEAD(&network->entered, machine, in_entered);
	machine->is_entered = true;
	if (machine->entered_at != network->now)
		node_end_turn(machine->site.node);
	machine->entered_at = network->now;
	node_set_time(machine->site.node, network->now, network->now);
}

static struct packet *network_packet(struct network *network, enum packet_kind kind, nanos journey)
{
	return packet_new(&network->spare_packets, kind, network->now, journey);
}

static void network_note_traffic(struct network *network, const struct packet *packet)
{
	if (!packet_is_routine(packet))
		network->busy_until = MAX(network->busy_until, MAX(packet->due, network->now));
}

static nanos socket_delay(struct sim_socket *socket)
{
	const struct network_hooks *hooks = &socket->machine->network->hooks;

	if (socket->delay == NEVER || !hooks->delays_are_fixed)
		socket->delay = hooks->delay(hooks->context, &socket->machine->site,
		                             &socket->peer->machine->site);
	return socket->delay;
}

static bool socket_is_cut_off(const struct sim_socket *socket)
{
	const struct machine *here = socket->machine, *there = socket->peer->machine;

	return socket->is_filtered || here->side != there->side ||
	       (here->cut_from && g_slist_find(here->cut_from, there));
}

static bool socket_is_held_up(const struct sim_socket *socket)
{
	return socket->machine->site.is_frozen || socket_is_cut_off(socket);
}

bool sim_socket_is_connected(void *transport)
{
	const struct sim_socket *socket = transport;

	return !socket_is_cut_off(socket->peer);
}

static bool socket_is_choked(const struct sim_socket *socket)
{
	GSList *choked_to = socket->machine->choked_to;

	return choked_to && g_slist_find(choked_to, socket->peer->machine);
}

void sim_socket_schedule(struct sim_socket *socket)
{
	struct network *network = socket->machine->network;
	const struct packet *first = STAILQ_FIRST(&socket->incoming);

	agenda_set(&network->agenda, &socket->arrival,
	           first && !socket_is_held_up(socket) ? MAX(first->due, network->now) : NEVER);
}

static void socket_enqueue(struct sim_socket *socket, struct packet *packet)
{
	network_note_traffic(socket->machine->network, packet);
	STAILQ_INSERT_TAIL(&socket->incoming, packet, in_queue);
	if (STAILQ_FIRST(&socket->incoming) == packet)
		sim_socket_schedule(socket);
}

static void socket_call_hook(const struct sim_socket *to, const struct packet *packet,
                             void (*hook)(void *, const struct journey *))
{
	const struct network *network = to->machine->network;

	if (hook && packet->kind == PACKET_MESSAGE)
		hook(network->hooks.context,
		     &(struct journey){&to->peer->machine->site, &to->machine->site,
		                       packet->message, packet->sent,
		                       MAX(packet->due, network->now)});
}

static void socket_discard(struct sim_socket *socket, struct packet *packet)
{
	struct network *network = socket->machine->network;

	socket->first_in_packet = NULL;
	socket_call_hook(socket, packet, network->hooks.discarded);
	STAILQ_INSERT_HEAD(&network->spare_packets, packet, in_queue);
}

static void socket_announce_close(struct sim_socket *socket)
{
	socket_enqueue(socket->peer, network_packet(socket->machine->network, PACKET_CLOSE,
	                                            socket_delay(socket)));
}

static void socket_discard_incoming(struct sim_socket *socket)
{
	for (struct packet *packet; (packet = packet_take(&socket->incoming));)
		socket_discard(socket, packet);
	sim_socket_schedule(socket);
}

void sim_socket_reset_peer(struct sim_socket *socket)
{
	if (socket->is_shut || socket->peer->is_shut)
		return;
	socket_discard_incoming(socket->peer);
	socket_enqueue(socket->peer, network_packet(socket->machine->network, PACKET_RESET,
	                                            socket_delay(socket)));
}

void sim_socket_shut(struct sim_socket *socket)
{
	struct sim_socket *peer = socket->peer;

	if (!socket->is_shut) {
		socket->is_shut = true;
		g_clear_pointer(&socket->encoder, codec_free);
		LIST_REMOVE(socket, in_machine);
		socket_discard_incoming(socket);
		if (!peer->is_shut)
			socket_announce_close(socket);
	}
	/* The two ends are one allocation, which starts at the lower address. */
	if (peer->is_shut && !socket->trunk && !peer->trunk)
		g_free(MIN(socket, peer));
}

void sim_socket_close(void *transport)
{
	struct sim_socket *socket = transport;

	socket->trunk = NULL;
	sim_socket_shut(socket);
}

void sim_socket_reset(void *transport)
{
	sim_socket_reset_peer(transport);
	sim_socket_close(transport);
}

static size_t socket_encode(struct sim_socket *socket, const struct message *message)
{
	g_autofree char *bytes = g_malloc(codec_size_bound(message));

	if (!socket->encoder)
		socket->encoder = codec_new();
	return (size_t)(codec_encode(socket->encoder, message, bytes) - bytes);
}

/*
 * A message waits for the sender's uplink, and then for the receiver's downlink. Messages that
 * share a TCP packet arrive together, so the first of them waits for the last, and is counted with
 * all their bytes. Returns the encoded size of this message.
 */
static size_t socket_charge(struct sim_socket *socket, struct packet *packet, nanos send_cost)
{
	struct machine *from = socket->machine, *to = socket->peer->machine;
	nanos start = packet->sent + send_cost;
	size_t size = socket_encode(socket, packet->message);

	if (socket->written_at != start)
		socket->written = 0;
	socket->written_at = start;
	size_t bytes = packet_cost(socket->written, size, PACKET_HEADER_SIZE);

	socket->written += size;
	packet->due += rate_limit_cross(&to->downlink, bytes,
	                                rate_limit_cross(&from->uplink, bytes, start)) -
	               start;
	if (bytes > size || !socket->peer->first_in_packet)
		socket->peer->first_in_packet = packet;
	struct packet *first = socket->peer->first_in_packet;

	first->size += bytes;
	first->due = MAX(first->due, packet->due);
	network_note_traffic(from->network, first);
	sim_socket_schedule(socket->peer);
	return size;
}

struct send_result sim_socket_send(void *transport, const struct message *message)
{
	struct sim_socket *socket = transport;
	struct machine *machine = socket->machine;
	struct network *network = machine->network;

	if (socket->is_shut)
		return (struct send_result){0};
	nanos cost = message->kind == MESSAGE_UPDATE ? machine->send_cost : 0;
	struct packet *packet =
		network_packet(network, PACKET_MESSAGE, cost + socket_delay(socket));

	packet_fill(packet, message);
	packet->size = 0;
	struct send_result sent = {network->counts_bytes ? socket_charge(socket, packet, cost) : 0,
	                           .is_full = socket_is_choked(socket)};

	socket_call_hook(socket->peer, packet, network->hooks.sent);
	if (socket->peer->is_shut)
		socket_discard(socket->peer, packet);
	else
		socket_enqueue(socket->peer, packet);
	socket->is_paused = sent.is_full;
	return sent;
}

static void socket_deliver(struct sim_socket *socket, const struct packet *packet)
{
	struct site *site = &socket->machine->site;

	socket_call_hook(socket, packet, socket->machine->network->hooks.arrived);
	if (!socket->trunk)
		socket->trunk = trunk_accept(site->node, socket);
	if (packet->size > 0)
		trunk_note_input(socket->trunk, packet->size);
	trunk_receive(socket->trunk, packet->message);
}

static void socket_receive(struct agenda_event *arrival)
{
	struct sim_socket *socket = OWNER_OF(arrival, struct sim_socket, arrival);
	struct network *network = socket->machine->network;
	struct packet *packet = packet_take(&socket->incoming);
	struct trunk *trunk = socket->trunk;

	if (packet == socket->first_in_packet)
		socket->first_in_packet = NULL;
	sim_socket_schedule(socket);
	network_note_traffic(network, packet);
	machine_enter(socket->machine);
	switch (packet->kind) {
	case PACKET_MESSAGE:
		socket_deliver(socket, packet);
		break;
	case PACKET_RESUME:
		trunk_resume(trunk);
		break;
	case PACKET_CLOSE:
		sim_socket_close(socket);
		if (trunk)
			trunk_break(trunk, LINK_CLOSED, "the connection was closed");
		break;
	case PACKET_RESET:
		sim_socket_close(socket);
		if (trunk)
			trunk_break(trunk, LINK_RESET, "the connection was reset");
		break;
	}
	STAILQ_INSERT_HEAD(&network->spare_packets, packet, in_queue);
}

static void socket_init(struct sim_socket *socket, struct machine *machine, struct sim_socket *peer,
                        bool is_shut)
{
	*socket = (struct sim_socket){.arrival.happen = socket_receive,
	                              .machine = machine,
	                              .peer = peer,
	                              .delay = NEVER,
	                              .is_shut = is_shut};
	STAILQ_INIT(&socket->incoming);
	if (!is_shut)
		LIST_INSERT_HEAD(&machine->sockets, socket, in_machine);
}

struct sim_socket *sim_socket_connect(struct machine *machine, struct machine *other,
                                      struct trunk *trunk)
{
	struct sim_socket *sockets = g_new(struct sim_socket, 2);
	bool is_refused = !other || other->site.is_dead;

	/* An unknown address has no machine, so the far end is put on the caller's machine. */
	socket_init(&sockets[0], machine, &sockets[1], machine->site.is_dead);
	socket_init(&sockets[1], other ? other : machine, &sockets[0],
	            is_refused || machine->site.is_dead);
	sockets[0].trunk = trunk;
	sockets[1].is_filtered = other && other->is_behind_nat;
	if (is_refused && !machine->site.is_dead)
		socket_announce_close(&sockets[1]);
	return sockets;
}

void sim_socket_resume(struct sim_socket *socket)
{
	if (socket->is_paused && !socket_is_choked(socket)) {
		socket->is_paused = false;
		socket_enqueue(socket, network_packet(socket->machine->network, PACKET_RESUME, 0));
	}
}
