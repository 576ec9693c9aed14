/*
 * Holds each connection's output back until the source's standbys have all that it may show. See
 * source/standby/replica.h. A server without a replica has no gate.
 */
#pragma once

#include "net/io/connection.h"

struct gate;
struct replica;

struct gate *gate_new(const struct replica *replica);
void gate_free(struct gate *gate);

/* The replica is about to be freed, so nothing more gets through. */
void gate_shut(struct gate *gate);

/* How much of the connection's output may be written now. The rest is held back. */
size_t gate_writable(struct gate *gate, struct connection *connection);
void gate_note_write(struct connection *connection, size_t size);
/* The bytes of its output that are held back. */
size_t gate_held(const struct connection *connection);
/* The connection is about to be freed. */
void gate_forget(struct connection *connection);

/* Has the end of the turn attend to the connections whose output has been released. */
void gate_release(struct gate *gate);
