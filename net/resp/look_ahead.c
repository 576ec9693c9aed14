#include "net/resp/look_ahead.h"

#include "common/text.h"
#include "core/state/node_state.h"
#include "net/fetch.h"
#include "net/resp/burst.h"
#include "net/resp/commands.h"
#include "publishing/session.h"

enum { MOST_GETS_AHEAD = 1000 };

/* A larger command is worth a commit of its own, and takes long to look through. */
enum { MOST_WORDS_AHEAD = 4096 };

/* Returns false to look no further. */
typedef bool request_viewer(void *context, const struct resp_request *request);

static size_t view_requests(struct span input, request_viewer *view, void *context)
{
	size_t seen = 0;

	for (bool goes_on = true; goes_on;) {
		struct resp_request request;
		ssize_t size = resp_parse_request(&request, &(struct resp_progress){0},
		                                  span_after(input, seen), NULL);

		if (size <= 0)
			break;
		goes_on = request.count == 0 || view(context, &request);
		resp_request_clear(&request);
		seen += (size_t)size;
	}
	return seen;
}

struct gets {
	struct server *server;
	struct allowance *allowance;
	int count;
};

static bool view_get(void *context, const struct resp_request *request)
{
	struct gets *gets = context;

	if (request->count != 2 || !resp_word_is(request->words[0], "GET"))
		return false;
	if (name_is_expression(request->words[1]) && !work_remains(&gets->server->node->work))
		return false;
	fetch_ahead(gets->server, gets->allowance, request->words[1]);
	return ++gets->count < MOST_GETS_AHEAD;
}

void look_ahead_for_gets(const struct resp_client *client, struct span input)
{
	view_requests(input, view_get,
	              &(struct gets){.server = client->shared->server,
	                             .allowance = connection_allowance(client->connection)});
}

struct changes {
	const struct resp_client *client;
	GArray *writes; /* of one command, or of all since a MULTI */
	bool is_in_multi;
};

/*
 * Looking ahead stops at any command that could alter the meaning or the fate of those behind it.
 * Within MULTI that includes a deletion, which a refused EXEC would leave in the store.
 */
static bool view_change(void *context, const struct resp_request *request)
{
	struct changes *changes = context;
	struct span name = request->words[0];
	GArray *writes = changes->writes;

	if (request->count > MOST_WORDS_AHEAD)
		return false;
	if (resp_word_is(name, "MULTI") || resp_word_is(name, "EXEC"))
		changes->is_in_multi = resp_word_is(name, "MULTI");
	else if (!changes->is_in_multi && text_one_of(name, "ping|get|mget"))
		return true;
	else if ((changes->is_in_multi && resp_word_is(name, "DEL")) ||
	         !resp_read_writes(request, writes))
		return false;
	if (!changes->is_in_multi && writes->len > 0) {
		session_expect_writes(changes->client->session,
		                      &g_array_index(writes, struct write, 0), writes->len);
		g_array_set_size(writes, 0);
	}
	return true;
}

size_t look_ahead_for_changes(const struct resp_client *client, struct span input)
{
	g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(struct write));

	if (!(client->rights & RIGHT(ROLE_PUBLISH)) || !session_awaits_source(client->session))
		return 0;
	struct changes changes = {client, writes, false};
	size_t seen = 0;

	for (size_t size; (size = resp_prefetch_burst(client, span_after(input, seen))) > 0;) {
		size_t viewed = view_requests((struct span){input.bytes + seen, size}, view_change,
		                              &changes);

		seen += viewed;
		if (viewed < size)
			return seen;
	}
	return seen + view_requests(span_after(input, seen), view_change, &changes);
}
