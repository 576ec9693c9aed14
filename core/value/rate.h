/* The rates of links as users write them. */
#pragma once

#include "common/error.h"

/* Reads bits a second, from 2kbit to 1000Gbit, like "64kbit" or "1.5 Mbit/s". Gives bytes a second.
 */
bool rate_parse(struct span text, double *rate, GError **error);
