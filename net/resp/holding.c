/* The commands about the items that a publisher holds. */
#include "common/text.h"
#include "net/resp/commands.h"
#include "net/resp/publishing.h"

enum { RESTORE_WORDS = 7 };

static void set_mode(struct resp_client *client, enum hold_mode mode, const struct owed_reply *owed)
{
	session_set_mode(resp_session(client), mode);
	resp_submit(client, &(struct write_request){.kind = REQUEST_SETTLE}, owed, 0);
}

static void give_farewell(struct resp_client *client, G_GNUC_UNUSED const struct owed_reply *owed,
                          const struct write_reply *reply)
{
	if (!reply)
		return;
	if (reply->status == WRITE_UNAVAILABLE)
		resp_reply_failure(client, "ERR", reply);
	else
		resp_reply_ok(client);
	connection_finish(client->connection);
}

void resp_quit(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
               G_GNUC_UNUSED size_t count)
{
	static const struct owed_reply farewell = {give_farewell};

	connection_pause_input(client->connection);
	set_mode(client, HOLD_NOTHING, &farewell);
}

void resp_client_hold(struct resp_client *client, const struct span *arguments, size_t count)
{
	static const enum hold_mode modes[] = {HOLD_ALL, HOLD_NOTHING, HOLD_STREAMED};
	unsigned choice = count == 1 ? text_one_of(arguments[0], "on|off|streamed") : 0;

	if (choice)
		set_mode(client, modes[choice - 1], &owed_ok);
	else
		resp_write_error(client->connection, "ERR write CLIENT HOLD ON, OFF or STREAMED");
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
	bool pings = count == 3 && resp_word_is(arguments[2], "PINGS");
	int64_t identity, connection;
	GError *error = NULL;

	if (!connection_check_role(client->connection, ROLE_PUBLISH, &error)) {
		resp_reply_error(client, "NOPERM", error);
		return;
	}
	if (count != 2U + pings || !read_count(arguments[0], &identity) || identity == 0 ||
	    !read_count(arguments[1], &connection) || !client->speaks_resp3) {
		resp_write_error(client->connection,
		                 "ERR write CLIENT PUBLISHER id connection [PINGS], after HELLO 3");
		return;
	}
	session_identify(resp_session(client), (uint64_t)identity, (uint64_t)connection);
	client->is_identified = true;
	resp_hear_publisher(client);
	resp_write_header(client->connection, ':',
	                  pings ? (uint64_t)session_expect_pings(client->session) : 0);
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

	if (read_restorations(restorations, arguments, items, &error))
		resp_submit(client,
		            &(struct write_request){REQUEST_RESTORE, items,
		                                    .restorations = restorations},
		            &owed_sum, 0);
	else
		resp_reply_error(client, "ERR", error);
}
