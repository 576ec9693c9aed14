/* A request to a session, with its own copy of the writes, that lasts until it is answered. */
#pragma once

#include "net/mqtt/client.h"
#include "publishing/session.h"

/* A message becomes one or more batches. Its last one may be empty. */
struct mqtt_batch {
	enum write_request_kind kind; /* REQUEST_SETTLE stands for a DISCONNECT */
	bool is_last;                 /* of its message */
	uint8_t qos;                  /* this and the next are set only in the last */
	uint16_t packet_id;
	nanos time;      /* since 1970, at which the message was read */
	GError *failure; /* of the message, in its last batch, if known before any write; or NULL */
	size_t size;
	size_t count;
	struct write writes[]; /* followed by their names */
};

struct mqtt_batch *mqtt_batch_new(struct mqtt_server *port, enum write_request_kind kind,
                                  const struct write *writes, size_t count);
void mqtt_batch_free(struct mqtt_server *port, struct mqtt_batch *batch);

/* As session_submit(), with the batch as the tag. */
bool mqtt_batch_submit(struct mqtt_batch *batch, struct session *session);
