#include "federation/tunnel.h"

#include "core/node_setup.h"
#include "core/protocol/codec.h"
#include "core/protocol/limits.h"

enum { LARGEST_PIECE = 4096 };

struct tunnels {
	struct membership membership;
	struct node_host host;
	struct tunnel *dialling; /* what the host's connect() is to return */
	GQueue finished;
	bool takes_calls;
};

/* One link of a tunnel. At an end it has a trunk and codecs, and at a relay the next link. */
struct tunnel {
	struct tunnels *tunnels;
	struct link *carrier;
	struct tunnel *onward;
	struct trunk *trunk;
	struct codec *encoder;
	struct codec *decoder;
	GByteArray *input;
	bool is_finished;
};

static struct tunnel *tunnel_new(struct link *carrier)
{
	struct tunnel *tunnel = g_new(struct tunnel, 1);

	*tunnel = (struct tunnel){.tunnels = (struct tunnels *)carrier->membership,
	                          .carrier = carrier};
	carrier->peer = tunnel;
	carrier->liveness = LINK_PASSIVE;
	return tunnel;
}

static struct tunnel *tunnel_open(struct tunnels *tunnels, struct trunk *relay, node_id target,
                                  uint64_t relays)
{
	struct tunnel *tunnel = tunnel_new(link_open(&tunnels->membership, relay, NULL));

	link_send_now(tunnel->carrier,
	              &(struct message){MESSAGE_TUNNEL, .tunnel = {target, relays}});
	return tunnel;
}

static void make_end(struct tunnel *tunnel)
{
	tunnel->encoder = codec_new();
	tunnel->decoder = codec_new();
	tunnel->input = g_byte_array_new();
}

static void tunnel_free(struct tunnel *tunnel)
{
	if (tunnel->is_finished)
		g_queue_remove(&tunnel->tunnels->finished, tunnel);
	g_clear_pointer(&tunnel->encoder, codec_free);
	g_clear_pointer(&tunnel->decoder, codec_free);
	g_clear_pointer(&tunnel->input, g_byte_array_unref);
	g_free(tunnel);
}

/* A host may not close a link from within the node, so the carrier is left to the timers. */
static void finish(void *transport)
{
	struct tunnel *tunnel = transport;

	tunnel->trunk = NULL;
	tunnel->onward = NULL;
	tunnel->is_finished = true;
	g_queue_push_tail(&tunnel->tunnels->finished, tunnel);
}

static void *take_dialling(void *tunnels, struct trunk *trunk, G_GNUC_UNUSED const char *address)
{
	struct tunnel *tunnel = g_steal_pointer(&((struct tunnels *)tunnels)->dialling);

	tunnel->trunk = trunk;
	return tunnel;
}

/* Pieces never wait for room, as the trunk's own window limits how many are on their way. */
static struct send_result send_through(void *transport, const struct message *message)
{
	const struct tunnel *tunnel = transport;
	g_autofree char *bytes = g_malloc(codec_size_bound(message));
	size_t size = (size_t)(codec_encode(tunnel->encoder, message, bytes) - bytes);

	for (size_t sent = 0; sent < size; sent += LARGEST_PIECE) {
		struct span piece = {bytes + sent, MIN(size - sent, LARGEST_PIECE)};

		link_send_now(tunnel->carrier,
		              &(struct message){MESSAGE_CARRY,
		                                .carry = {piece, message_is_routine(message)}});
	}
	return (struct send_result){.size = size};
}

struct trunk *tunnel_dial(struct tunnels *tunnels, struct trunk *relay, node_id target)
{
	tunnels->dialling = tunnel_open(tunnels, relay, target, 0);
	make_end(tunnels->dialling);
	return trunk_dial(relay->node, &tunnels->host, &(struct contact){.node = target});
}

/* A relay that has a tunnel to the target itself sends this one the same way. */
static struct trunk *next_hop(const struct node *node, node_id target)
{
	struct trunk *trunk = trunk_find(node, target);

	if (!trunk || !trunk->is_greeted)
		return NULL;
	return trunk_is_tunnel(trunk) ? ((struct tunnel *)trunk->transport)->carrier->trunk : trunk;
}

static bool take_request(struct link *link, const struct tunnel_request *request)
{
	struct tunnel *tunnel = tunnel_new(link);

	if (trunk_is_tunnel(link->trunk))
		return false;
	if (request->target == link->node->host.id) {
		if (!tunnel->tunnels->takes_calls)
			return false;
		make_end(tunnel);
		tunnel->trunk = trunk_accept(link->node, tunnel);
		tunnel->trunk->host = &tunnel->tunnels->host;
		return true;
	}
	struct trunk *next = next_hop(link->node, request->target);

	if (!next || next == link->trunk || request->relays >= MAX_RELAYS)
		return false;
	tunnel->onward = tunnel_open(tunnel->tunnels, next, request->target, request->relays + 1);
	tunnel->onward->onward = tunnel;
	return true;
}

static bool take_bytes(struct tunnel *tunnel, struct span bytes)
{
	GByteArray *input = tunnel->input;
	struct message message;
	ssize_t size = 1;
	size_t taken = 0;

	g_byte_array_append(input, (const guint8 *)bytes.bytes, (guint)bytes.length);
	trunk_note_input(tunnel->trunk, bytes.length);
	while (tunnel->trunk && taken < input->len && size > 0) {
		size = codec_decode(
			tunnel->decoder,
			(struct span){(const char *)input->data + taken, input->len - taken},
			&message, NULL);
		if (size > 0) {
			taken += (size_t)size;
			trunk_receive(tunnel->trunk, &message);
		}
	}
	if (taken > 0)
		g_byte_array_remove_range(input, 0, (guint)taken);
	return size >= 0;
}

static bool receive(struct link *link, const struct message *message)
{
	struct tunnel *tunnel = link->peer;

	if (!tunnel)
		return message->kind == MESSAGE_TUNNEL && take_request(link, &message->tunnel);
	if (message->kind != MESSAGE_CARRY)
		return false;
	if (tunnel->onward)
		link_send_now(tunnel->onward->carrier, message);
	return !tunnel->trunk || take_bytes(tunnel, message->carry.bytes);
}

static void lose_carrier(void *peer, const char *cause)
{
	struct tunnel *tunnel = peer;
	struct trunk *trunk = tunnel->trunk;

	if (tunnel->onward)
		finish(tunnel->onward);
	tunnel_free(tunnel);
	if (trunk)
		trunk_break(trunk, LINK_CLOSED, cause);
}

static nanos deadline(const struct membership *membership)
{
	return ((const struct tunnels *)membership)->finished.length > 0 ? membership->node->now
	                                                                 : NEVER;
}

static void close_finished(struct membership *membership)
{
	GQueue *finished = &((struct tunnels *)membership)->finished;

	for (struct tunnel *tunnel; (tunnel = g_queue_peek_head(finished));) {
		link_close(tunnel->carrier);
		tunnel_free(tunnel);
	}
}

/* The node has hung all its trunks up by now. */
static void clear(struct membership *membership)
{
	struct link *link;

	TAILQ_FOREACH(link, &membership->node->links, entry)
		if (link->membership == membership)
			g_clear_pointer(&link->peer, tunnel_free);
}

static const struct membership_kind tunnels_kind = {
	.receive = receive,
	.peer_lost = lose_carrier,
	.deadline = deadline,
	.run_timers = close_finished,
	.clear = clear,
};

struct tunnels *tunnels_new(struct node *node, bool takes_calls)
{
	struct tunnels *tunnels = g_new0(struct tunnels, 1);

	node_add_membership(node, &tunnels->membership, &tunnels_kind);
	tunnels->membership.name = "=tunnels";
	tunnels->takes_calls = takes_calls;
	tunnels->host =
		(struct node_host){tunnels, take_dialling, send_through, finish, .reset = finish};
	return tunnels;
}
