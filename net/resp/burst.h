/* Nearly all of a source's input is one plain PUBLISH after another, so those have a short way. */
#pragma once

#include "net/resp/client.h"

/* Runs some PUBLISHes from the start of the input, as resp_execute() would. Returns their size. */
size_t resp_run_burst(struct resp_client *client, struct span input);

/* At a source, brings the items of the first burst into the cache, and returns its size. */
size_t resp_prefetch_burst(const struct resp_client *client, struct span input);
