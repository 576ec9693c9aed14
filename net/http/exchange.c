#include "net/http/exchange.h"

#include "net/fetch.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/unknown.h"
#include "publishing/session.h"

static void exchange_free(struct exchange *exchange)
{
	g_clear_pointer(&exchange->fetch, fetch_free);
	g_clear_pointer(&exchange->unknown, unknown_search_free);
	g_clear_pointer(&exchange->listing, listing_free);
	g_clear_pointer(&exchange->scrape, scrape_free);
	g_clear_pointer(&exchange->session, session_close);
	http_request_clear(&exchange->request);
	g_string_free(exchange->headers, true);
	site_unref(exchange->site);
	g_free(exchange);
}

static void end_request(struct exchange *exchange)
{
	if (!exchange->request.keeps_connection)
		connection_finish(exchange->connection);
	else if (!connection_has_room(exchange->connection))
		connection_pause_input(exchange->connection);
	http_request_reset(&exchange->request);
}

void exchange_resume(struct exchange *exchange)
{
	if (!exchange->awaits_reply)
		return;
	exchange->awaits_reply = false;
	connection_resume_input(exchange->connection);
	end_request(exchange);
}

static void answer(struct exchange *exchange)
{
	connection_set_timeout(exchange->connection, exchange->site->timeouts.idle);
	routes_answer(exchange);
	exchange->awaits_reply =
		exchange->fetch || exchange->listing || exchange->scrape || exchange->is_writing;
	if (exchange->awaits_reply)
		connection_pause_input(exchange->connection);
	else if (!exchange->is_handed_over)
		end_request(exchange);
}

void exchange_answer_again(struct exchange *exchange)
{
	exchange->awaits_reply = false;
	g_string_truncate(exchange->headers, 0);
	connection_resume_input(exchange->connection);
	answer(exchange);
}

static void await_rest(struct exchange *exchange, enum request_stage before)
{
	const struct http_request *request = &exchange->request;
	const char *proceed = "HTTP/1.1 100 Continue\r\n\r\n";

	if (before == REQUEST_UNSTARTED)
		connection_set_timeout(exchange->connection, exchange->site->timeouts.request);
	if (before < REQUEST_IN_BODY && request->stage == REQUEST_IN_BODY &&
	    !g_ascii_strcasecmp(http_request_header(request, HEADER_EXPECT), "100-continue"))
		connection_write(exchange->connection, proceed, strlen(proceed));
}

static size_t read_request(struct exchange *exchange, const char *bytes, size_t length)
{
	struct http_request *request = &exchange->request;
	enum request_stage before = request->stage;
	g_autoptr(GError) error = NULL;
	size_t used;

	if (!http_request_read(request, bytes, length, &used, &error)) {
		request->keeps_connection = false;
		http_reply_error(exchange, request->fault, "%s", error->message);
		end_request(exchange);
	} else if (request->stage == REQUEST_COMPLETE) {
		answer(exchange);
	} else {
		await_rest(exchange, before);
	}
	return used;
}

static size_t receive(void *owner, const char *bytes, size_t length)
{
	struct exchange *exchange = owner;
	size_t used = 0;

	while (used < length && connection_takes_input(exchange->connection) &&
	       !exchange->is_handed_over)
		used += read_request(exchange, bytes + used, length - used);
	if (connection_is_overdrawn(exchange->connection))
		connection_abort(exchange->connection, "too many replies are unread");
	if (exchange->is_handed_over)
		exchange_free(exchange);
	return used;
}

static void resume(void *owner)
{
	struct exchange *exchange = owner;

	if (!exchange->awaits_reply)
		connection_resume_input(exchange->connection);
}

static void closed(void *owner, G_GNUC_UNUSED const char *cause)
{
	exchange_free(owner);
}

static struct session *session_of(void *owner)
{
	const struct exchange *exchange = owner;

	return exchange->session;
}

void exchange_accept(struct site *site, struct connection *connection)
{
	static const struct protocol requests = {receive, resume, .closed = closed,
	                                         .session = session_of,
	                                         .has_token_per_request = true};
	struct exchange *exchange = g_new0(struct exchange, 1);

	exchange->site = site_ref(site);
	exchange->connection = connection;
	exchange->headers = g_string_new(NULL);
	http_request_init(&exchange->request);
	connection_serve(connection, &requests, exchange);
	connection_set_timeout(connection, site->timeouts.request);
}
