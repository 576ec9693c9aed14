/* A test's connection to a node, which behaves the same however the machine's kernel is tuned. */
#pragma once

/*
 * Connects to a numeric HOST:PORT. Each send and receive has a deadline. The receive buffer is
 * small and fixed, so a test that stops reading soon leaves the node with a backlog.
 */
int loopback_connect(const char *address);
