#include "core/state/node_state.h"

void node_log(const struct node *node, const char *format, ...)
{
	va_list arguments;

	if (!node->host.log)
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	node->host.log(node->host.context, text);
}

struct membership *node_route(const struct node *node, struct span name, GError **error)
{
	return node->router ? node->router->route(node->router, name, error)
	                    : TAILQ_FIRST(&node->memberships);
}
