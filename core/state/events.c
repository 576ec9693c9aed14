#include "core/state/events.h"

#include "core/state/node_state.h"

void node_event(struct node *node, enum event_kind kind, const char *subject, const char *format,
                ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	struct node_event *event = g_malloc(sizeof(*event) + strlen(subject) + strlen(text) + 2);
	char *kept_text = g_stpcpy(event->subject, subject) + 1;

	g_stpcpy(kept_text, text);
	event->time = node->since_1970;
	event->kind = kind;
	event->text = kept_text;
	if (node->events.length == MOST_EVENTS)
		g_free(g_queue_pop_head(&node->events));
	g_queue_push_tail(&node->events, event);
	node_log(node, "%s", text);
}
