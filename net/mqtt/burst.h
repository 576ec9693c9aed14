/* Most of a source's input is one short message with a number after another. Those have a short
 * way. */
#pragma once

#include "net/mqtt/client.h"

/* Takes some of those that the input starts with, as mqtt_take_publish() would. Returns their size.
 */
size_t mqtt_run_burst(struct mqtt_client *client, struct span input);
