/* The commands that publish or delete. */
#include "net/resp/publishing.h"
#include "net/resp/transaction.h"

enum { FEW_WRITES = 100 };

static bool read_pair(struct write *write, enum write_kind kind, const struct span *words,
                      GError **error)
{
	*write = (struct write){.kind = kind, .name = words[0]};
	return value_parse(&write->value, words[1].bytes, words[1].length, error);
}

/* The arguments of PUBLISH or SETNX, of which there are at least two. */
static bool read_one(struct write *write, enum write_kind kind, const struct span *words,
                     size_t count, GError **error)
{
	if (!read_pair(write, kind, words, error))
		return false;
	if (count == 2)
		return true;
	if (count != 4 || !resp_word_is(words[2], "AT"))
		return error_set(
			error, "wrong number of arguments; write PUBLISH item value [AT seconds]");
	return own_time_parse(&write->own_time, words[3], error);
}

/* Takes the writes of a command, either to make them or to look ahead at them. */
typedef bool write_taker(void *context, const struct write *write, GError **error);

/* `seconds` is NULL if the values have no time of their own. */
static bool read_pairs(const struct span *seconds, const struct span *pairs, size_t count,
                       write_taker *take, void *context, GError **error)
{
	struct write write;
	nanos own_time = 0;

	if (count % 2)
		return error_set(error, "wrong number of arguments; each item needs a value");
	if (seconds && !own_time_parse(&own_time, *seconds, error))
		return false;
	for (size_t i = 0; i < count; i += 2) {
		if (!read_pair(&write, WRITE_PUBLISH, pairs + i, error)) {
			g_prefix_error(error, "for %s, ", quote_span(pairs[i]).text);
			return false;
		}
		write.own_time = own_time;
		if (!take(context, &write, error))
			return false;
	}
	return true;
}

static bool read_deletions(const struct span *names, size_t count, write_taker *take, void *context,
                           GError **error)
{
	for (size_t i = 0; i < count; i++)
		if (!take(context, &(struct write){.kind = WRITE_DELETE, .name = names[i]}, error))
			return false;
	return true;
}

static bool add_to_transaction(void *client, const struct write *write, GError **error)
{
	return transaction_add_write(client, write, error);
}

/* Outside MULTI, a single write needs no copy of its name, and so no transaction. */
static void submit_one(struct resp_client *client, struct write *write, GError *error)
{
	if (error || client->is_in_multi) {
		if (!error)
			transaction_add_write(client, write, &error);
		transaction_submit(client, REPLY_OUTCOMES, error);
		return;
	}
	resp_submit(client, &(struct write_request){REQUEST_WRITE, 1, .writes = write},
	            resp_hides_outcome(client, write) ? &owed_zero : &owed_sum, 0);
}

G_GNUC_NO_INLINE static void write_one(struct resp_client *client, enum write_kind kind,
                                       const struct span *arguments, size_t count)
{
	GError *error = NULL;
	struct write write;

	read_one(&write, kind, arguments, count, &error);
	submit_one(client, &write, error);
}

void resp_publish(struct resp_client *client, const struct span *arguments, size_t count)
{
	if (count != 2 || client->is_in_multi || !session_is_direct(client->session) ||
	    !resp_publish_directly(client, arguments[0], NULL, arguments[1]))
		write_one(client, WRITE_PUBLISH, arguments, count);
}

void resp_setnx(struct resp_client *client, const struct span *arguments, size_t count)
{
	write_one(client, WRITE_IF_NEW, arguments, count);
}

struct few_writes {
	struct write at[FEW_WRITES];
	size_t count;
};

static bool add_to_few(void *context, const struct write *write, G_GNUC_UNUSED GError **error)
{
	struct few_writes *few = context;

	few->at[few->count++] = *write;
	return true;
}

/* A few writes fit on the stack, and need no transaction. Returns false if any is malformed. */
static bool submit_few(struct resp_client *client, const struct span *seconds,
                       const struct span *pairs, size_t count)
{
	struct few_writes few;

	few.count = 0;
	if (!read_pairs(seconds, pairs, count, add_to_few, &few, NULL))
		return false;
	resp_submit(client, &(struct write_request){REQUEST_WRITE, few.count, .writes = few.at},
	            &owed_ok, 0);
	return true;
}

static void write_pairs(struct resp_client *client, const struct span *seconds,
                        const struct span *pairs, size_t count)
{
	GError *error = NULL;

	if (!client->is_in_multi && count / 2 <= FEW_WRITES &&
	    submit_few(client, seconds, pairs, count))
		return;
	read_pairs(seconds, pairs, count, add_to_transaction, client, &error);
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

	read_deletions(arguments, count, add_to_transaction, client, &error);
	transaction_submit(client, REPLY_OUTCOMES, error);
}

static bool add_to_array(void *writes, const struct write *write, G_GNUC_UNUSED GError **error)
{
	g_array_append_vals(writes, write, 1);
	return true;
}

bool resp_read_writes(const struct resp_request *request, GArray *writes)
{
	const struct span name = request->words[0], *arguments = request->words + 1;
	size_t count = request->count - 1;
	bool is_setnx = resp_word_is(name, "SETNX") && count == 2;
	struct write write;

	if (resp_word_is(name, "DEL"))
		return read_deletions(arguments, count, add_to_array, writes, NULL);
	if (count < 2)
		return false;
	if (resp_word_is(name, "MSET"))
		return read_pairs(NULL, arguments, count, add_to_array, writes, NULL);
	if (resp_word_is(name, "MSETAT"))
		return read_pairs(arguments, arguments + 1, count - 1, add_to_array, writes, NULL);
	return (is_setnx || resp_word_is(name, "PUBLISH")) &&
	       read_one(&write, is_setnx ? WRITE_IF_NEW : WRITE_PUBLISH, arguments, count, NULL) &&
	       add_to_array(writes, &write, NULL);
}
