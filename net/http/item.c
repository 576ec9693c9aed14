/* /items/NAME: reads one value. */
#include "net/fetch.h"
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"

struct span route_item_name(const struct exchange *exchange)
{
	return span_of(exchange->request.path + strlen(ITEM_PATH));
}

static void reply_with_fetched(struct exchange *exchange)
{
	const struct reading *reading = fetch_reading(exchange->fetch);
	struct span item = fetch_item(exchange->fetch);

	if (reading->value.kind == VALUE_ABSENT) {
		http_reply_error(exchange, HTTP_STATUS_NOT_FOUND,
		                 "%s has never been published, or was deleted",
		                 quote_span(item).text);
	} else {
		g_autoptr(GString) json =
			g_string_sized_new(http_event_size_bound(item, span_of("")) + 1);

		http_event_append(json, item, reading);
		http_reply_json(exchange, HTTP_STATUS_OK, json);
	}
	g_clear_pointer(&exchange->fetch, fetch_free);
}

static void reply_late(void *exchange)
{
	reply_with_fetched(exchange);
	exchange_resume(exchange);
}

void route_get_item(struct exchange *exchange)
{
	g_autoptr(GError) error = NULL;

	exchange->fetch = fetch_start(exchange->site->server, route_item_name(exchange), reply_late,
	                              exchange, &error);
	if (!exchange->fetch)
		http_reply_refusal(exchange, error);
	else if (fetch_reading(exchange->fetch))
		reply_with_fetched(exchange);
}
