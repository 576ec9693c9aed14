/* /metrics?item=...: items' values in Prometheus's text format. */
#include "core/clients/readout.h"
#include "core/state/memory.h"
#include "core/state/node_state.h"
#include "core/value/tuple.h"
#include "net/http/event.h"
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/server.h"

#define HEADING                                                                             \
	"# HELP nearcast_value An item's value within the tolerance, or NaN if nobody can " \
	"vouch for one.\n# TYPE nearcast_value gauge\n"

/* Half of the time that Prometheus gives a scrape by default. */
#define PATIENCE (5 * SECOND)
#define LONGEST_POLL (20 * MILLISECOND)

enum { MAX_SCRAPED_ITEMS = 100000 };

struct scrape {
	struct job job;
	struct exchange *exchange;
	struct node *node;
	struct readout *readout;
	struct event *poll_timer;
	nanos started;
	GString *text;
	size_t borrowed; /* of the node's buffers, for the text */
};

void scrape_free(struct scrape *scrape)
{
	job_cancel(&scrape->node->work, &scrape->job);
	readout_free(scrape->readout);
	event_free(scrape->poll_timer);
	connection_refund(scrape->exchange->connection, scrape->borrowed);
	g_string_free(scrape->text, true);
	g_free(scrape);
}

/* Prometheus escapes a label as JSON does a name. `part` is the label of a tuple's part, or "". */
static void append_sample(GString *text, struct span item, const char *part,
                          const struct value *value)
{
	size_t start = text->len;

	g_string_set_size(text, start + sizeof("nearcast_value{item=''} \n") + 2 * item.length +
	                                strlen(part) + VALUE_MAX_JSON_LENGTH);
	char *out = http_event_write_name(stpcpy(text->str + start, "nearcast_value{item="), item);

	out = stpcpy(stpcpy(out, part), "} ");
	out = value_is_number(value) ? value_write_json(value, out) : stpcpy(out, "NaN");
	*out++ = '\n';
	g_string_truncate(text, (size_t)(out - text->str));
}

static void append_value(void *text, struct span item, const struct value *value)
{
	char part[sizeof(",part='4294967295'")];

	if (value->kind != VALUE_TUPLE) {
		append_sample(text, item, "", value);
		return;
	}
	for (unsigned i = 0; i < value->tuple->count; i++) {
		g_snprintf(part, sizeof(part), ",part=\"%u\"", i);
		append_sample(text, item, part, value_part(value, i));
	}
}

static bool borrow_for_text(struct scrape *scrape, GError **error)
{
	if (!connection_borrow(scrape->exchange->connection, scrape->text->len - scrape->borrowed,
	                       scrape->borrowed)) {
		g_set_error(error, MEMORY_ERROR, 0,
		            "the node's buffers are full; ask for fewer items at a time");
		return false;
	}
	scrape->borrowed = scrape->text->len;
	return true;
}

static enum readout_step step(struct scrape *scrape, GError **error)
{
	bool may_wait = scrape->node->now - scrape->started < PATIENCE;
	enum readout_step result = readout_advance(scrape->readout, may_wait, error);

	if (result != READOUT_DONE || !readout_take(scrape->readout, append_value, scrape->text))
		return result;
	return borrow_for_text(scrape, error) ? READOUT_GOES_ON : READOUT_FAILED;
}

static void finish(struct scrape *scrape, const GError *error)
{
	struct exchange *exchange = scrape->exchange;

	if (error)
		http_reply_refusal(exchange, error);
	else
		http_reply_send(exchange, HTTP_STATUS_OK, PROMETHEUS_TYPE,
		                (struct span){scrape->text->str, scrape->text->len});
	g_clear_pointer(&exchange->scrape, scrape_free);
	exchange_resume(exchange);
}

/* The delay grows with the time waited, so polling makes a scrape at most an eighth slower. */
static void poll_later(struct scrape *scrape)
{
	nanos waited = scrape->node->now - scrape->started;
	struct timeval delay = timeval_from_nanos(CLAMP(waited / 8, MILLISECOND / 4, LONGEST_POLL));

	evtimer_add(scrape->poll_timer, &delay);
}

static bool scrape_some(struct job *job)
{
	struct scrape *scrape = OWNER_OF(job, struct scrape, job);
	g_autoptr(GError) error = NULL;
	enum readout_step result;

	while ((result = step(scrape, &error)) == READOUT_GOES_ON)
		if (!work_remains(&scrape->node->work))
			return false;
	if (result == READOUT_WAITS)
		poll_later(scrape);
	else
		finish(scrape, error);
	return true;
}

static void wake(G_GNUC_UNUSED evutil_socket_t socket, G_GNUC_UNUSED short what, void *data)
{
	struct scrape *scrape = data;

	server_update_time(scrape->exchange->site->server);
	job_start(&scrape->node->work, &scrape->job, scrape_some);
}

void route_get_values(struct exchange *exchange)
{
	const struct server *server = exchange->site->server;
	struct scrape *scrape = exchange->scrape = g_new(struct scrape, 1);

	*scrape = (struct scrape){
		.exchange = exchange,
		.node = server->node,
		.readout = readout_new(server->node, connection_allowance(exchange->connection),
	                               MAX_SCRAPED_ITEMS),
		.poll_timer = evtimer_new(server->events, wake, scrape),
		.started = server->node->now,
		.text = g_string_new(HEADING),
	};
	for (struct named_channel each = {0}; route_next_channel(exchange, &each);)
		readout_ask(scrape->readout, each.kind, each.text);
	job_start(&server->node->work, &scrape->job, scrape_some);
}
