#include "bench/stalls/cases.h"

void publish_items_on(struct stage *stage, struct caller *publisher, size_t count, int value)
{
	for (size_t i = 0; i < count; i++)
		caller_say(publisher, "PUBLISH " ITEM_FORMAT " %d", ITEM_PARTS(i), value);
	stage_await_replies(stage, publisher, count);
}

void publish_items(struct stage *stage, size_t count, int value)
{
	struct caller *publisher = caller_open_resp(stage->source->listen);

	caller_say(publisher, "CLIENT HOLD OFF");
	stage_await_replies(stage, publisher, 1);
	publish_items_on(stage, publisher, count, value);
	caller_close(publisher);
}

struct caller *follow_items(struct stage *stage, const struct process *node, size_t count)
{
	struct caller *client = caller_open_resp(node->listen);

	caller_say(client, "PSUBSCRIBE site/*");
	stage_await_replies(stage, client, count + 1);
	return client;
}
