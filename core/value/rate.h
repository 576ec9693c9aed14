/* The rates of links as users write them. */
#pragma once

#include "common/error.h"

/* Reads "64kbit" or "1.5 Mbit/s", from 2kbit to 1000Gbit, and gives bytes a second. */
bool rate_parse(struct span text, double *rate, GError **error);
