/* Amounts of memory as people write them. */
#pragma once

#include "common/error.h"

/* Reads "512MiB", "2GB" or "512M". A bare letter is a power of 1024, as to Docker and systemd. */
bool size_parse(const char *text, size_t *size, GError **error);
