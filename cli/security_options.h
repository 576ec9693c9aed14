/* The options that guard a node: tokens and TLS. */
#pragma once

#include "base/tls.h"
#include "cli/arguments.h"
#include "net/io/access.h"

extern const struct command_option security_option_list[];

/* After a failure there is nothing to free. *tls is NULL for plain TCP. */
bool security_options_read(const struct arguments *arguments, struct access *access,
                           struct tls **tls, GError **error);
