/* The pace that a client may ask for, in any protocol. connection_set_pace() applies it. */
#pragma once

#include "base/nanos.h"
#include "base/span.h"
#include "common/error.h"

/* Reads a duration within the limit, like "250ms". "0" and "off" give 0. */
bool pace_parse(struct span text, nanos *pace, GError **error);
