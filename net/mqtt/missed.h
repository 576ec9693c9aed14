/*
 * A message is lost if its source is away, and few devices send one again, even if they are told.
 * The source would come back with old values, so it is asked to void those until it has done so.
 */
#pragma once

#include "net/mqtt/batch.h"

/* For a batch that has failed. A value that is sent again is later, and so is spared. */
void mqtt_void_later(struct mqtt_server *port, const struct session *session,
                     const struct mqtt_batch *batch);

void mqtt_missed_free_all(struct mqtt_server *port);
