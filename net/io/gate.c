#include "net/io/gate.h"

#include "net/io/connections.h"
#include "source/standby/replica.h"

/* A connection's output has a part that is released, one that is held, and then what is new. */
struct gated_output {
	struct connection *connection; /* NULL once it is gone */
	size_t released;
	size_t held;
};

struct held_bytes {
	struct gated_output *output;
	size_t size;
	uint64_t position;
};

struct gate {
	const struct replica *replica;
	struct buffer held; /* struct held_bytes, oldest first */
};

struct gate *gate_new(const struct replica *replica)
{
	return g_memdup2(&(struct gate){.replica = replica}, sizeof(struct gate));
}

static struct held_bytes *oldest(const struct gate *gate)
{
	return buffer_length(&gate->held) > 0 ? (struct held_bytes *)(void *)gate->held.start
	                                      : NULL;
}

static void release_oldest(struct gate *gate)
{
	const struct held_bytes *bytes = oldest(gate);
	struct gated_output *output = bytes->output;

	output->held -= bytes->size;
	output->released += bytes->size;
	if (output->connection)
		connection_touch(output->connection);
	else if (output->held == 0)
		g_free(output);
	buffer_consume(&gate->held, sizeof(*bytes), NULL);
}

/* Every connection has been freed by now. */
void gate_free(struct gate *gate)
{
	while (oldest(gate))
		release_oldest(gate);
	g_free(gate);
}

void gate_shut(struct gate *gate)
{
	gate->replica = NULL;
}

size_t gate_writable(struct gate *gate, struct connection *connection)
{
	if (connection->is_ungated)
		return connection_backlog(connection);
	if (!connection->gated)
		connection->gated = g_memdup2(&(struct gated_output){.connection = connection},
		                              sizeof(struct gated_output));
	struct gated_output *output = connection->gated;
	size_t size = connection_backlog(connection) - output->released - output->held;

	if (size == 0 || !gate->replica)
		return output->released;
	struct held_bytes bytes = {output, size, replica_position(gate->replica)};

	if (output->held == 0 && bytes.position <= replica_released(gate->replica))
		return output->released += size;
	output->held += size;
	abort_unless_allocated(buffer_append(&gate->held, &bytes, sizeof(bytes), NULL));
	return output->released;
}

void gate_note_write(struct connection *connection, size_t size)
{
	if (!connection->is_ungated)
		connection->gated->released -= size;
}

size_t gate_held(const struct connection *connection)
{
	return connection->gated ? connection->gated->held : 0;
}

void gate_forget(struct connection *connection)
{
	if (connection->gated && connection->gated->held > 0)
		connection->gated->connection = NULL;
	else
		g_free(connection->gated);
}

void gate_release(struct gate *gate)
{
	uint64_t released = oldest(gate) && gate->replica ? replica_released(gate->replica) : 0;

	while (oldest(gate) && oldest(gate)->position <= released)
		release_oldest(gate);
}
