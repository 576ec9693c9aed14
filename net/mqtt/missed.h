/*
 * A will, or a message at QoS 0, is lost if its source is away, and nobody sends it again. The
 * source would come back with old values, so it is asked to void those until it has done so.
 */
#pragma once

#include "net/mqtt/batch.h"

/* For a batch that has failed. A sender that is told so can send its numbers again itself. */
void mqtt_void_later(struct mqtt_server *port, const struct session *session,
                     const struct mqtt_batch *batch, bool is_sender_told);

void mqtt_missed_free_all(struct mqtt_server *port);
