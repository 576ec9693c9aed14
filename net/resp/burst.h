/* Nearly all of a source's input is one plain PUBLISH after another, so those have a short way. */
#pragma once

#include "net/resp/client.h"

/* Runs some of those that the input starts with, as resp_execute() would. Returns their size. */
size_t resp_run_burst(struct resp_client *client, struct span input);

/* Only brings the items of the first burst into the cache, and returns its size. It needs a source.
 */
size_t resp_prefetch_burst(const struct resp_client *client, struct span input);
