/* The commands that publish or delete. */
#include "net/resp/holding.h"
#include "net/resp/transaction.h"

bool resp_may_publish(struct resp_client *client)
{
	GError *error = NULL;

	if (!access_check(&client->shared->server->access, client->rights, ROLE_PUBLISH, &error))
		resp_reply_error(client, "NOPERM", error);
	else if (!server_takes_values(client->shared->server, &error))
		resp_reply_error(client, "READONLY", error);
	else
		return true;
	transaction_spoil(client);
	return false;
}

static bool read_pair(struct write *write, enum write_kind kind, const struct span *words,
                      GError **error)
{
	*write = (struct write){.kind = kind, .name = words[0]};
	return value_parse(&write->value, words[1].bytes, words[1].length, error);
}

static bool read_own_time(struct write *write, const struct span *words, size_t count,
                          GError **error)
{
	if (count == 0)
		return true;
	if (count != 2 || !resp_word_is(words[0], "AT"))
		return error_set(
			error, "wrong number of arguments; write PUBLISH item value [AT seconds]");
	return own_time_parse(&write->own_time, words[1], error);
}

/* One that is alone needs no copy, and so no transaction. */
static void submit_one(struct resp_client *client, struct write *write, GError *error)
{
	if (error || client->is_in_multi) {
		if (!error)
			transaction_add_write(client, write, &error);
		transaction_submit(client, REPLY_OUTCOMES, error);
		return;
	}
	enum write_result result =
		source_write(client->shared->server->source, resp_holder(client), write, 1, &error);

	if (result == WRITES_MADE)
		resp_write_header(client->connection, ':', write->outcome);
	else if (result == WRITES_LATE)
		resp_reply_late(client);
	else
		resp_reply_error(client, "ERR", error);
}

__attribute__((noinline)) static void write_one(struct resp_client *client, enum write_kind kind,
                                                const struct span *arguments, size_t count)
{
	GError *error = NULL;
	struct write write;

	if (!resp_may_publish(client))
		return;
	if (read_pair(&write, kind, arguments, &error))
		read_own_time(&write, arguments + 2, count - 2, &error);
	submit_one(client, &write, error);
}

/* Nearly all of a source's input is a plain PUBLISH from a client that has published before. */
void resp_publish(struct resp_client *client, const struct span *arguments, size_t count)
{
	GError *error = NULL;
	struct value value;
	long followers;

	if (count != 2 || client->is_in_multi || !client->holder)
		write_one(client, WRITE_PUBLISH, arguments, count);
	else if (value_parse(&value, arguments[1].bytes, arguments[1].length, &error) &&
	         (followers = holder_publish(client->holder, arguments[0], &value, &error)) >= 0)
		resp_write_header(client->connection, ':', (uint64_t)followers);
	else
		resp_reply_error(client, "ERR", error);
}

void resp_setnx(struct resp_client *client, const struct span *arguments, size_t count)
{
	write_one(client, WRITE_IF_NEW, arguments, count);
}

/* `seconds` is NULL if the values have no time of their own. */
static void write_pairs(struct resp_client *client, const struct span *seconds,
                        const struct span *pairs, size_t count)
{
	GError *error = NULL;
	struct write write;
	nanos own_time = 0;

	if (!resp_may_publish(client))
		return;
	if (count % 2)
		error_set(&error, "wrong number of arguments; each item needs a value");
	else if (seconds)
		own_time_parse(&own_time, *seconds, &error);
	for (size_t i = 0; i < count && !error; i += 2) {
		if (read_pair(&write, WRITE_PUBLISH, pairs + i, &error)) {
			write.own_time = own_time;
			transaction_add_write(client, &write, &error);
		} else {
			g_prefix_error(&error, "for %s, ", quote_span(pairs[i]).text);
		}
	}
	transaction_submit(client, REPLY_OK, error);
}

void resp_mset(struct resp_client *client, const struct span *arguments, size_t count)
{
	write_pairs(client, NULL, arguments, count);
}

void resp_msetat(struct resp_client *client, const struct span *arguments, size_t count)
{
	write_pairs(client, arguments, arguments + 1, count - 1);
}

void resp_del(struct resp_client *client, const struct span *arguments, size_t count)
{
	GError *error = NULL;

	if (!resp_may_publish(client))
		return;
	for (size_t i = 0; i < count && !error; i++)
		transaction_add_write(client,
		                      &(struct write){.kind = WRITE_DELETE, .name = arguments[i]},
		                      &error);
	transaction_submit(client, REPLY_OUTCOMES, error);
}

static bool append_pairs(GArray *writes, enum write_kind kind, nanos own_time,
                         const struct span *words, size_t count)
{
	struct write write;

	for (size_t i = 0; i < count; i += 2) {
		if (i + 1 == count || !read_pair(&write, kind, words + i, NULL))
			return false;
		write.own_time = own_time;
		g_array_append_val(writes, write);
	}
	return count > 0;
}

bool resp_read_writes(const struct resp_request *request, GArray *writes)
{
	const struct span name = request->words[0], *arguments = request->words + 1;
	size_t count = request->count - 1;
	struct write write = {0};

	if (resp_word_is(name, "PUBLISH"))
		return count >= 2 && read_own_time(&write, arguments + 2, count - 2, NULL) &&
		       append_pairs(writes, WRITE_PUBLISH, write.own_time, arguments, 2);
	if (resp_word_is(name, "SETNX"))
		return count == 2 && append_pairs(writes, WRITE_IF_NEW, 0, arguments, 2);
	if (resp_word_is(name, "MSET"))
		return append_pairs(writes, WRITE_PUBLISH, 0, arguments, count);
	if (resp_word_is(name, "MSETAT"))
		return count > 0 && own_time_parse(&write.own_time, arguments[0], NULL) &&
		       append_pairs(writes, WRITE_PUBLISH, write.own_time, arguments + 1,
		                    count - 1);
	if (!resp_word_is(name, "DEL"))
		return false;
	for (size_t i = 0; i < count; i++) {
		write = (struct write){.kind = WRITE_DELETE, .name = arguments[i]};
		g_array_append_val(writes, write);
	}
	return true;
}
