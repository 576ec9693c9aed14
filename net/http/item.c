/* /items/NAME: reads one value. */
#include "net/fetch.h"
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"
#include "net/unknown.h"

struct span route_item_name(const struct exchange *exchange)
{
	return span_of(exchange->request.path + strlen(ITEM_PATH));
}

/* `json` is an object, to which this adds a member. */
static void add_unknown_names(GString *json, const GPtrArray *names)
{
	if (names->len == 0)
		return;
	g_autoptr(json_object) array = unknown_names_json(names);

	g_string_append_printf(
		g_string_truncate(json, json->len - 1), ",\"unknown\":%s}",
		json_object_to_json_string_ext(array, JSON_C_TO_STRING_NOSLASHESCAPE));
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
		g_autoptr(GString) json = g_string_new(NULL);

		http_event_append(json, item, reading);
		if (exchange->unknown)
			add_unknown_names(json, unknown_search_names(exchange->unknown));
		http_reply_json(exchange, HTTP_STATUS_OK, json);
	}
	g_clear_pointer(&exchange->fetch, fetch_free);
	g_clear_pointer(&exchange->unknown, unknown_search_free);
}

static void reply_late(void *exchange);

/* Once an expression has its value, this starts the search for its unknown names. */
static bool can_reply(struct exchange *exchange)
{
	if (!fetch_reading(exchange->fetch))
		return false;
	if (!name_is_expression(fetch_item(exchange->fetch)))
		return true;
	if (!exchange->unknown)
		exchange->unknown = unknown_search_start(
			exchange->site->server, route_item_name(exchange), reply_late, exchange);
	return unknown_search_names(exchange->unknown);
}

static void reply_late(void *exchange)
{
	if (!can_reply(exchange))
		return;
	reply_with_fetched(exchange);
	exchange_resume(exchange);
}

void route_get_item(struct exchange *exchange)
{
	g_autoptr(GError) error = NULL;

	exchange->fetch =
		fetch_start(exchange->site->server, connection_allowance(exchange->connection),
	                    route_item_name(exchange), reply_late, exchange, &error);
	if (!exchange->fetch)
		http_reply_refusal(exchange, error);
	else if (can_reply(exchange))
		reply_with_fetched(exchange);
}
