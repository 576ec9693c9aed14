/* What travels on a simulated connection. */
#pragma once

#include "core/protocol/message.h"

#include <sys/queue.h>

enum packet_kind { PACKET_MESSAGE, PACKET_CLOSE, PACKET_RESET, PACKET_RESUME };

struct packet {
	STAILQ_ENTRY(packet) in_queue;
	enum packet_kind kind;
	nanos sent;
	nanos due;
	size_t size; /* if bytes count, the first message of a TCP packet has all its size */
	struct message *message; /* a copy, in memory that the packet keeps for its next use */
	size_t capacity;
};

STAILQ_HEAD(packet_queue, packet);

/* NULL if the queue is empty. */
struct packet *packet_take(struct packet_queue *queue);
/* Reuses one of the spares, if there is any. The caller puts a used packet back among them. */
struct packet *packet_new(struct packet_queue *spares, enum packet_kind kind, nanos sent,
                          nanos journey);
void packet_free(struct packet *packet);

/* Copies the message and all that it points to. */
void packet_fill(struct packet *packet, const struct message *message);
/* Whether the packet is of the traffic that never ends: a heartbeat, an answer or a load report. */
bool packet_is_routine(const struct packet *packet);
