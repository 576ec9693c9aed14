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
	g_free(packet->message);
	g_free(packet);
}

void packet_fill(struct packet *packet, const struct message *message)
{
	size_t size = message_copy_size(message);

	if (size > packet->capacity) {
		packet->capacity = size;
		packet->message = g_realloc(packet->message, size);
	}
	message_copy(packet->message, message);
}

bool packet_is_routine(const struct packet *packet)
{
	return packet->kind == PACKET_MESSAGE && message_is_routine(packet->message);
}
