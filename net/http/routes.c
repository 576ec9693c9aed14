#include "net/http/routes.h"

#include "net/http/guard.h"
#include "net/http/reply.h"
#include "net/server.h"
#include "net/status.h"

#define ANYONE ROLE_COUNT

/* Whether the token may see the node itself. If not, this sends the refusal. */
static bool may_see(struct exchange *exchange, const char *what)
{
	g_autoptr(GError) error = NULL;

	return connection_check_sees_node(exchange->connection, what, &error) ||
	       http_reply_error(exchange, HTTP_STATUS_FORBIDDEN, "%s", error->message);
}

static void route_get_any_metrics(struct exchange *exchange)
{
	if (route_next_channel(exchange, &(struct named_channel){0}))
		route_get_values(exchange);
	else if (may_see(exchange, "the node's metrics"))
		route_get_metrics(exchange);
}

static void route_get_status(struct exchange *exchange)
{
	const char *item = http_request_parameter(&exchange->request, "item");

	if (may_see(exchange, "the node's status"))
		http_reply_object(exchange, HTTP_STATUS_OK,
		                  status_describe(exchange->site->server, *item ? item : NULL));
}

static void route_get_health(struct exchange *exchange)
{
	if (node_is_ready(exchange->site->server->node))
		http_reply_send(exchange, HTTP_STATUS_OK, "text/plain", span_of("ok\n"));
	else
		http_reply_error(exchange, HTTP_STATUS_SERVICE_UNAVAILABLE,
		                 "this repository is not joined to its source");
}

typedef void handler(struct exchange *exchange);

static const struct route {
	const char *path;
	bool is_prefix;
	enum role reader; /* the role that a GET needs */
	handler *get;
	handler *put;
	handler *post;
	handler *delete;
	bool takes_token_later; /* a request with no token is let in, to show one later */
} routes[] = {
	{"/stream", false, ROLE_SUBSCRIBE, .get = route_get_stream},
	{"/ws", false, ROLE_SUBSCRIBE, .get = route_get_websocket, .takes_token_later = true},
	{"/items", false, ROLE_SUBSCRIBE, .get = route_get_listing, .post = route_post_items},
	{ITEM_PATH, false, ROLE_SUBSCRIBE, .get = route_get_listing, .post = route_post_items},
	{ITEM_PATH, true, ROLE_SUBSCRIBE, .get = route_get_item, .put = route_put_item,
         .delete = route_delete_item},
	{"/status", false, ROLE_SUBSCRIBE, .get = route_get_status},
	{"/metrics", false, ROLE_SUBSCRIBE, .get = route_get_any_metrics},
	{"/healthz", false, ANYONE, .get = route_get_health},
	{"/", false, ANYONE, .get = route_get_assets},
};

static bool method_writes(llhttp_method_t method)
{
	return method == HTTP_PUT || method == HTTP_POST || method == HTTP_DELETE;
}

/* NULL unless the method is one by which the route changes items. */
static handler *writer_of(const struct route *route, llhttp_method_t method)
{
	if (method == HTTP_PUT)
		return route->put;
	if (method == HTTP_POST)
		return route->post;
	return method == HTTP_DELETE ? route->delete : NULL;
}

static enum role reader_of(const struct route *route, const struct http_request *request)
{
	return route->takes_token_later && !*http_request_token(request) ? ANYONE : route->reader;
}

static const struct route *route_find(const char *path)
{
	for (const struct route *route = routes; route < routes + G_N_ELEMENTS(routes); route++)
		if (route->is_prefix ? g_str_has_prefix(path, route->path)
		                     : !strcmp(path, route->path))
			return route;
	return NULL;
}

/* Each request has its own token. A wrong one counts as none, which an open role does not need. */
static bool admit_to_role(struct exchange *exchange, enum role role)
{
	struct connection *connection = exchange->connection;
	const char *token = http_request_token(&exchange->request);
	g_autoptr(GError) wrong = NULL, error = NULL;

	if (!connection_show_token(connection, span_of(token), &wrong))
		connection_show_token(connection, span_of(""), NULL);
	if (role == ANYONE || connection_check_role(connection, role, &error))
		return true;
	if (*token && !wrong)
		return http_reply_error(exchange, HTTP_STATUS_FORBIDDEN, "%s", error->message);
	if (wrong && wrong->code == TOKEN_BUSY)
		return http_reply_error(exchange, HTTP_STATUS_TOO_MANY_REQUESTS, "%s",
		                        wrong->message);
	http_reply_add_header(exchange, "WWW-Authenticate", "Bearer");
	if (wrong)
		return http_reply_error(exchange, HTTP_STATUS_UNAUTHORIZED,
		                        "the token is wrong: %s", wrong->message);
	return http_reply_error(
		exchange, HTTP_STATUS_UNAUTHORIZED,
		"%s; send it as Authorization: Bearer TOKEN, or as ?access_token=TOKEN",
		error->message);
}

static bool admit_browser(struct exchange *exchange)
{
	const struct http_request *request = &exchange->request;
	const struct guard *guard = exchange->site->guard;
	const char *host = http_request_header(request, HEADER_HOST);
	const char *origin = http_request_header(request, HEADER_ORIGIN);
	g_autoptr(GError) error = NULL;

	if (!guard_check_host(guard, host, &error) ||
	    !guard_check_origin(guard, origin, host, method_writes(request->method), &error))
		return http_reply_error(exchange, HTTP_STATUS_FORBIDDEN, "%s", error->message);
	if (*origin)
		http_reply_add_header(exchange, "Access-Control-Allow-Origin", origin);
	return true;
}

static void answer_other_method(struct exchange *exchange, const struct route *route)
{
	g_autofree char *methods =
		g_strconcat("GET, HEAD", route->put ? ", PUT" : "", route->post ? ", POST" : "",
	                    route->delete ? ", DELETE" : "", NULL);

	http_reply_add_header(exchange, "Allow", methods);
	if (exchange->request.method != HTTP_OPTIONS) {
		http_reply_error(exchange, HTTP_STATUS_METHOD_NOT_ALLOWED,
		                 "%s takes %s, and not %s", route->path, methods,
		                 llhttp_method_name(exchange->request.method));
		return;
	}
	http_reply_add_header(exchange, "Access-Control-Allow-Methods", methods);
	http_reply_add_header(exchange, "Access-Control-Allow-Headers",
	                      "Authorization, Cache-Control, Content-Type, Last-Event-ID");
	http_reply_add_header(exchange, "Access-Control-Max-Age", "600");
	http_reply_start(exchange, HTTP_STATUS_NO_CONTENT);
}

void routes_answer(struct exchange *exchange)
{
	const struct http_request *request = &exchange->request;
	const struct route *route = route_find(request->path);
	bool reads = request->method == HTTP_GET || request->method == HTTP_HEAD;

	/*
	 * The dashboard's files hold no data, so they skip the check of origins. Behind a proxy,
	 * the dashboard's requests for its own scripts would fail that check.
	 */
	if (!route && reads && route_is_asset(request->path)) {
		route_get_assets(exchange);
	} else if (!admit_browser(exchange)) {
		return;
	} else if (!route) {
		http_reply_error(exchange, HTTP_STATUS_NOT_FOUND,
		                 "there is nothing at %s; try /items/NAME or /stream?item=NAME",
		                 quote(request->path).text);
	} else if (reads) {
		if (admit_to_role(exchange, reader_of(route, request)))
			route->get(exchange);
	} else if (writer_of(route, request->method)) {
		if (admit_to_role(exchange, ROLE_PUBLISH))
			writer_of(route, request->method)(exchange);
	} else {
		answer_other_method(exchange, route);
	}
}
