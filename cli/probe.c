#include "cli/probe.h"

/*
 * A tolerance so wide that only the first value is sent. The odd spelling keeps a probe distinct
 * from any subscription of the user's.
 */
#define PROBE "@001e18"

static void end_probe(void *client, const struct nearcast_update *update)
{
	g_autofree char *probe = g_strconcat(update->item, PROBE, NULL);

	nearcast_unsubscribe(client, probe);
}

void probe_items(struct nearcast *client, const struct expression *expression)
{
	if (expression->operation == OPERATION_ITEM) {
		g_autofree char *probe = g_strconcat(expression->text, PROBE, NULL);

		nearcast_subscribe(client, probe, end_probe, client);
	}
	for (unsigned i = 0; expression->operands && i < expression->operands->len; i++)
		probe_items(client, expression_operand(expression, i));
}
