/* How devices' messages are read, by `bridge` and at a node's MQTT port. */
#pragma once

#include "cli/arguments.h"
#include "formats/availability.h"

extern const struct command_option payload_option_list[];

/* Exits unless they are sound. The rules borrow from the arguments, and the caller unrefs the zone.
 */
void payload_options_read(const struct arguments *arguments, struct payload_rules *payloads,
                          struct availability_rules *availability);
