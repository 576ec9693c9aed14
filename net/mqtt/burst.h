/* The fast path for a source's usual input: a run of short messages, each with one number. */
#pragma once

#include "net/mqtt/client.h"

/* Takes such messages from the input's start, as mqtt_take_publish() would. Returns their size. */
size_t mqtt_run_burst(struct mqtt_client *client, struct span input);
