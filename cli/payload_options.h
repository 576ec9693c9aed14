/* How devices' messages are read, by `bridge` and at a node's MQTT port. */
#pragma once

#include "cli/arguments.h"
#include "formats/availability.h"

extern const struct command_option payload_option_list[];

/*
 * Exits if the options are wrong. The rules borrow from the arguments. The caller unrefs
 * payloads->zone.
 */
void payload_options_read(const struct arguments *arguments, struct payload_rules *payloads,
                          struct availability_rules *availability);
