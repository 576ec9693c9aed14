#include "net/mqtt/batch.h"

#include "core/state/node_state.h"

struct mqtt_batch *mqtt_batch_new(struct mqtt_server *port, enum write_request_kind kind,
                                  const struct write *writes, size_t count)
{
	size_t size = sizeof(struct mqtt_batch) + count * sizeof(*writes);

	for (size_t i = 0; i < count; i++)
		size += writes[i].name.length;
	struct mqtt_batch *batch = g_malloc(size);
	char *names = (char *)(batch->writes + count);

	*batch = (struct mqtt_batch){kind, .time = port->server->node->since_1970, .size = size,
	                             .count = count};
	for (size_t i = 0; i < count; i++) {
		batch->writes[i] = writes[i];
		batch->writes[i].name.bytes = names;
		names = short_span_put(names, writes[i].name);
	}
	port->unfinished_batches++;
	return batch;
}

void mqtt_batch_free(struct mqtt_server *port, struct mqtt_batch *batch)
{
	port->unfinished_batches--;
	g_clear_error(&batch->failure);
	g_free(batch);
}

bool mqtt_batch_submit(struct mqtt_batch *batch, struct session *session)
{
	struct write_request request = {batch->kind, batch->count, .writes = batch->writes,
	                                .is_divisible = true};

	if (batch->count > 0 || batch->kind == REQUEST_SETTLE)
		return session_submit(session, &request, batch, batch->size);
	if (!session_has_room(session))
		return false;
	session_submit_tag(session, batch, batch->size);
	return true;
}
