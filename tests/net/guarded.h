/* Nodes that take signed tokens, and their clients. */
#pragma once

#include "tests/net/nodes.h"
#include "tests/support/certificate.h"
#include "tests/support/signing.h"

#include <stdio.h>

/* Options for a node that also takes the static token "staff" for every role. */
#define STAFF_TOKEN                                                                 \
	"--subscribe-token-file", secret_file_new("staff"), "--publish-token-file", \
		secret_file_new("staff"), "--join-token-file", secret_file_new("staff")
#define GUARDED STAFF_TOKEN, "--token-key-file", secret_file_new(SIGNING_SECRET "\n")

static inline void rewrite(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	fputs(text, file);
	fclose(file);
}

/* A new connection in RESP3, so that it may send any command while it is subscribed. */
static inline struct wire *wire_sign_in(const struct process *node, const char *token)
{
	struct wire *wire = wire_open(node);

	assert_contains(wire_ask(wire, "HELLO 3 AUTH default %s", token), "{server");
	return wire;
}
