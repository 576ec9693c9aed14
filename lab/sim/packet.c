#include "lab/sim/packet.h"

struct packet *packet_take(struct packet_queue *queue)
{
	struct packet *packet = STAILQ_FIRST(queue);

	if (packet)
		STAILQ_REMOVE_HEAD(queue, in_queue);
	return packet;
}

struct packet *packet_new(struct packet_queue *spares, enum packet_kind kind, nanos sent,
                          nanos journey)
{
	struct packet *packet = packet_take(spares);

	if (!packet)
		packet = g_new0(struct packet, 1);
	packet->kind = kind;
	packet->sent = sent;
	packet->due = sent + journey;
	return packet;
}

void packet_free(struct packet *packet)
{
	g_free(packet->names);
	g_free(packet);
}

static char *name_move(struct span *name, char *to)
{
	if (name->length == 0)
		return to;
	name->bytes = memcpy(to, name->bytes, name->length);
	return to + name->length;
}

void packet_fill(struct packet *packet, const struct message *message)
{
	size_t length = message->name.length + message->address.length;

	if (length > packet->names_capacity) {
		packet->names_capacity = length;
		packet->names = g_realloc(packet->names, length);
	}
	packet->message = *message;
	name_move(&packet->message.address, name_move(&packet->message.name, packet->names));
	if (message->load) {
		packet->load = *message->load;
		packet->message.load = &packet->load;
	}
}

bool packet_is_routine(const struct packet *packet)
{
	enum message_kind kind = packet->message.kind;

	return packet->kind == PACKET_MESSAGE &&
	       (kind == MESSAGE_PING || kind == MESSAGE_PONG || kind == MESSAGE_LOAD);
}
