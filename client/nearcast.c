/* Makes and frees a client, and answers simple questions about it. */
#include "client/holding.h"
#include "client/request.h"
#include "client/subscriptions.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_MS = 2500 };

static bool copy_text(char **copy, const char *text)
{
	*copy = text ? strdup(text) : NULL;
	return *copy || !text;
}

struct nearcast *nearcast_new(const struct nearcast_options *options)
{
	static const struct nearcast_options defaults;
	struct nearcast *client = malloc(sizeof(*client));

	if (!client)
		return NULL;
	options = options ? options : &defaults;
	*client = (struct nearcast){
		.only_listed = options->only_listed,
		.timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : DEFAULT_TIMEOUT_MS,
		.on_event = options->on_event,
		.context = options->context,
		.stream = {.uses_tls = options->tls || options->tls_ca, .connector.socket = -1},
		.holding = {.wanted = HOLD_AS_SOURCE_SAYS, .restores_as = HOLD_AS_SOURCE_SAYS},
		.requests = STAILQ_HEAD_INITIALIZER(client->requests),
	};
	client->failback.probe = client->stream;
	if (copy_text(&client->token, options->token) &&
	    copy_text(&client->stream.authorities, options->tls_ca) &&
	    copy_text(&client->failback.probe.authorities, options->tls_ca) &&
	    server_list_init(&client->servers,
	                     options->servers ? options->servers : "127.0.0.1:7400"))
		return client;
	nearcast_free(client);
	return NULL;
}

/*
 * After a farewell, values and QUIT can go only to the next node, so the client is driven until it
 * has moved there. The program is freeing it, and so hears nothing of that.
 */
static void finish_leaving(struct nearcast *client, int64_t end_ms)
{
	client->on_event = NULL;
	client->token_source = NULL;
	subscriptions_mute_all(client);
	for (int64_t remaining_ms;
	     client->failover.is_leaving && (remaining_ms = end_ms - client_now_ms()) > 0;)
		nearcast_wait(client, (int)remaining_ms);
}

void nearcast_free(struct nearcast *client)
{
	/* A child of fork() shares the connection, and must not end it for its parent. */
	if (client && client->holding.process == getpid()) {
		int64_t end_ms = client_now_ms() + client->timeout_ms;

		finish_leaving(client, end_ms);
		holding_release(client, end_ms);
	}
	nearcast_abandon(client);
}

void nearcast_abandon(struct nearcast *client)
{
	if (!client)
		return;
	ledger_clear(&client->ledger);
	watcher_clear(&client->watcher);
	request_abandon_all(client);
	subscriptions_free_all(client);
	tcp_stream_clear(&client->stream);
	tcp_stream_clear(&client->failback.probe);
	server_list_clear(&client->servers);
	free(client->failover.lineages);
	free(client->kept);
	free(client->token);
	free(client);
}

const char *nearcast_error(const struct nearcast *client)
{
	return client->failure.text;
}

const char *nearcast_server(const struct nearcast *client)
{
	return client->phase == PHASE_READY ? client->node.text : NULL;
}

size_t nearcast_parts(const struct nearcast_update *update, double *parts, size_t capacity)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	const char *at = update->value + (update->value[0] == '[');
	size_t count = 0;

	for (char *end; plain && at && *at != 'N'; at = *end == ',' ? end + 1 : NULL) {
		double part = strtod_l(at, &end, plain);

		if (count < capacity)
			parts[count] = part;
		count++;
	}
	for (size_t i = count; i < capacity; i++)
		parts[i] = NAN;
	if (plain)
		freelocale(plain);
	return count;
}

double nearcast_number(const struct nearcast_update *update)
{
	double number = NAN;

	if (update->value[0] != '[')
		nearcast_parts(update, &number, 1);
	return number;
}
