#include "net/resp/holding.h"

#include "common/text.h"
#include "source/publish.h"
#include "source/restore.h"

enum { RESTORE_WORDS = 7 };

static void start_push(struct resp_client *client, const char *kind)
{
	resp_write_header(client->connection, '>', 2);
	resp_write_text(client->connection, kind);
}

static void on_unheld(void *owner, struct span item)
{
	struct resp_client *client = owner;

	if (!client->speaks_resp3)
		return;
	start_push(client, "unheld");
	resp_write_bulk(client->connection, item);
}

/* A connection whose input the node is holding back cannot be heard. */
static void on_silent(void *owner)
{
	struct resp_client *client = owner;

	if (connection_is_waiting(client->connection)) {
		holder_hear(client->holder);
		return;
	}
	g_clear_pointer(&client->holder, holder_close);
	connection_abort(client->connection, "its pings stopped");
}

struct holder *resp_holder_open(struct resp_client *client)
{
	static const struct holder_kind kind = {on_unheld, on_silent};

	client->holder = holder_open(client->shared->server->source, &kind, client);
	return client->holder;
}

/* All the commands of one read are run at one time, so one push gives the time of each value. */
void resp_holder_hear(struct resp_client *client)
{
	holder_hear(client->holder);
	if (!client->speaks_resp3)
		return;
	start_push(client, "clock");
	resp_write_header(client->connection, ':',
	                  (uint64_t)source_time(client->shared->server->source));
}

void resp_client_hold(struct resp_client *client, const struct span *arguments, size_t count)
{
	static const enum hold_mode modes[] = {HOLD_ALL, HOLD_NOTHING, HOLD_STREAMED};
	unsigned choice = count == 1 ? text_one_of(arguments[0], "on|off|streamed") : 0;

	if (!choice) {
		resp_write_error(client->connection, "ERR write CLIENT HOLD ON, OFF or STREAMED");
		return;
	}
	GError *error = NULL;

	if (!client->shared->server->source ||
	    holder_set_mode(resp_holder(client), modes[choice - 1], &error))
		resp_reply_ok(client);
	else
		resp_reply_error(client, "ERR", error);
}

static bool read_count(struct span word, int64_t *count)
{
	*count = 0;
	for (size_t i = 0; i < word.length; i++)
		if (!g_ascii_isdigit(word.bytes[i]) || __builtin_mul_overflow(*count, 10, count) ||
		    __builtin_add_overflow(*count, word.bytes[i] - '0', count))
			return false;
	return word.length > 0;
}

void resp_client_publisher(struct resp_client *client, const struct span *arguments, size_t count)
{
	bool pings = count == 2 && resp_word_is(arguments[1], "PINGS");
	int64_t identity;

	if (!resp_may_publish(client))
		return;
	if (count != 1U + pings || !read_count(arguments[0], &identity) || identity == 0 ||
	    !client->speaks_resp3) {
		resp_write_error(client->connection,
		                 "ERR write CLIENT PUBLISHER number [PINGS], after HELLO 3");
		return;
	}
	holder_identify(resp_holder(client), (uint64_t)identity);
	client->is_identified = true;
	resp_holder_hear(client);
	resp_write_header(client->connection, '*', 2);
	resp_write_header(client->connection, ':', source_history(client->shared->server->source));
	resp_write_header(client->connection, ':',
	                  pings ? (uint64_t)holder_expect_pings(client->holder) : 0);
}

/* A value that cannot be read stays absent, and the source then leaves out only that item. */
static bool read_restoration(struct restoration *restoration, const struct span *words)
{
	*restoration = (struct restoration){.name = words[0]};
	if (!value_parse(&restoration->value, words[1].bytes, words[1].length, NULL))
		restoration->value.kind = VALUE_ABSENT;
	return read_count(words[2], &restoration->time) &&
	       read_count(words[3], &restoration->published_at) &&
	       read_count(words[4], &restoration->first_at) &&
	       read_count(words[5], &restoration->own_time) &&
	       read_count(words[6], (int64_t *)&restoration->history);
}

static bool read_restorations(struct restoration *restorations, const struct span *words,
                              size_t count, GError **error)
{
	for (size_t i = 0; i < count; i++, words += RESTORE_WORDS)
		if (!read_restoration(&restorations[i], words))
			return error_set(error, "the value of %s needs five whole numbers after it",
			                 quote_span(words[0]).text);
	return true;
}

void resp_restore(struct resp_client *client, const struct span *arguments, size_t count)
{
	size_t items = count / RESTORE_WORDS;
	GError *error = NULL;

	if (!client->is_identified || count % RESTORE_WORDS || items > MAX_BATCH_ITEMS) {
		resp_write_error(
			client->connection,
			"ERR RESTORE follows CLIENT PUBLISHER, and takes %d words for each of "
			"at most %d items",
			RESTORE_WORDS, MAX_BATCH_ITEMS);
		return;
	}
	g_autofree struct restoration *restorations = g_new(struct restoration, items);

	if (read_restorations(restorations, arguments, items, &error) &&
	    holder_may_restore(client->holder, restorations, items, &error))
		resp_write_header(client->connection, ':',
		                  holder_restore(client->holder, restorations, items));
	else
		resp_reply_error(client, "ERR", error);
}
