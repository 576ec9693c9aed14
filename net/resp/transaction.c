#include "net/resp/transaction.h"

#include "core/state/node_state.h"
#include "net/fetch.h"
#include "net/io/limits.h"
#include "net/resp/delivery.h"
#include "net/resp/publishing.h"

enum { USUAL_STEPS = 16 };

struct read {
	struct span subscription;
	struct channel *expression; /* held from its parsing until the fetch starts */
	struct fetch *fetch;
	GError *error; /* why there is no fetch */
};

/* Reads that start at one instant. Their expressions are parsed before that, in slices. */
struct read_group {
	struct job job;
	struct resp_client *client;
	guint first;
	guint unparsed;
	guint end;
	void (*on_fetched)(void *client);
};

/* One command. Its parts follow those of the steps before it. */
struct step {
	enum reply_kind reply;
	resp_command *run; /* instead of a reply, if it touches no item */
	guint writes_end;
	guint reads_end;
	guint arguments_end;
};

struct transaction {
	struct owed_reply owed;
	GArray *steps;
	GArray *writes;
	GArray *reads;
	GArray *arguments;
	GStringChunk *texts;
	size_t size;
	struct read_group starting;
	guint early_reads; /* those that came before any write, and so see none */
	guint awaited;     /* reads whose values have yet to come, or 1 while parsing goes on */
	bool is_multi;
	bool has_read_early;
	bool is_spoiled;
	bool is_late;
};

static void clear_read(gpointer data)
{
	struct read *read = data;

	g_clear_pointer(&read->fetch, fetch_free);
	g_clear_error(&read->error);
}

static struct transaction *transaction_of(struct resp_client *client)
{
	if (client->transaction)
		return client->transaction;
	client->transaction = g_new(struct transaction, 1);
	*client->transaction = (struct transaction){
		.steps = g_array_sized_new(FALSE, FALSE, sizeof(struct step), USUAL_STEPS),
		.writes = g_array_sized_new(FALSE, FALSE, sizeof(struct write), USUAL_STEPS),
		.reads = g_array_new(FALSE, FALSE, sizeof(struct read)),
		.arguments = g_array_new(FALSE, FALSE, sizeof(struct span)),
		.texts = g_string_chunk_new(KIB / 2),
	};
	g_array_set_clear_func(client->transaction->reads, clear_read);
	return client->transaction;
}

static struct node *node_of(const struct resp_client *client)
{
	return client->shared->server->node;
}

static void release_expression(const struct resp_client *client, struct read *read)
{
	if (read->expression)
		allowance_close(connection_allowance(client->connection), node_of(client),
		                g_steal_pointer(&read->expression));
}

static void transaction_free(struct resp_client *client, struct transaction *transaction)
{
	job_cancel(&node_of(client)->work, &transaction->starting.job);
	for (guint i = 0; i < transaction->reads->len; i++)
		release_expression(client, &g_array_index(transaction->reads, struct read, i));
	connection_refund(client->connection, transaction->size);
	g_array_unref(transaction->steps);
	g_array_unref(transaction->writes);
	g_array_unref(transaction->reads);
	g_array_unref(transaction->arguments);
	g_string_chunk_free(transaction->texts);
	g_free(transaction);
}

void transaction_discard(struct resp_client *client)
{
	client->is_in_multi = false;
	if (client->transaction)
		transaction_free(client, g_steal_pointer(&client->transaction));
}

void transaction_spoil(struct resp_client *client)
{
	if (client->is_in_multi)
		transaction_of(client)->is_spoiled = true;
}

static bool take_memory(struct resp_client *client, size_t size, GError **error)
{
	struct transaction *transaction = transaction_of(client);

	if (transaction->size + size > MAX_TRANSACTION_SIZE)
		return error_set(error, "a batch may take at most %d MiB",
		                 MAX_TRANSACTION_SIZE / MIB);
	if (!connection_borrow(client->connection, size, transaction->size))
		return error_set(error, "the node's buffers are full; send less at a time");
	transaction->size += size;
	return true;
}

/* Appends an element that starts with, or contains, `text`, which is first made to be a copy. */
static bool append(struct resp_client *client, GArray *array, const void *element,
                   struct span *text, GError **error)
{
	if (!take_memory(client, g_array_get_element_size(array) + text->length + 1, error))
		return false;
	text->bytes = g_string_chunk_insert_len(client->transaction->texts, text->bytes,
	                                        (gssize)text->length);
	g_array_append_vals(array, element, 1);
	return true;
}

static bool has_room(const GArray *items, GError **error)
{
	return items->len < MAX_BATCH_ITEMS ||
	       error_set(error, "a batch may have at most %d items", MAX_BATCH_ITEMS);
}

bool transaction_add_write(struct resp_client *client, const struct write *write, GError **error)
{
	GArray *writes = transaction_of(client)->writes;
	struct write copy = *write;

	return has_room(writes, error) && append(client, writes, &copy, &copy.name, error);
}

bool transaction_add_read(struct resp_client *client, struct span subscription, GError **error)
{
	struct transaction *transaction = transaction_of(client);
	struct read read = {.subscription = subscription};

	if (!has_room(transaction->reads, error) ||
	    !append(client, transaction->reads, &read, &read.subscription, error))
		return false;
	transaction->early_reads += transaction->writes->len == 0;
	return true;
}

static void reply_for_writes(struct resp_client *client, const struct transaction *transaction,
                             const struct step *before, const struct step *step)
{
	uint64_t sum = 0;

	for (guint i = before->writes_end; i < step->writes_end; i++)
		sum += g_array_index(transaction->writes, struct write, i).outcome;
	if (transaction->is_late)
		resp_reply_failure(client, "ERR", &(struct write_reply){.status = WRITE_LATE});
	else if (step->reply == REPLY_OK)
		resp_reply_ok(client);
	else
		resp_write_header(client->connection, ':', sum);
}

static void reply_for_reads(struct resp_client *client, const struct transaction *transaction,
                            const struct step *before, const struct step *step)
{
	const struct read *reads = &g_array_index(transaction->reads, struct read, 0);

	for (guint i = before->reads_end; i < step->reads_end; i++) {
		if (reads[i].error) {
			resp_write_error(client->connection, "%s %s", resp_code_of(reads[i].error),
			                 reads[i].error->message);
			return;
		}
	}
	if (step->reply == REPLY_READINGS)
		resp_write_header(client->connection, '*', step->reads_end - before->reads_end);
	for (guint i = before->reads_end; i < step->reads_end; i++)
		resp_reply_reading(client, fetch_reading(reads[i].fetch));
}

static void run_other(struct resp_client *client, const struct transaction *transaction,
                      const struct step *before, const struct step *step)
{
	guint count = step->arguments_end - before->arguments_end;

	step->run(client,
	          count ? &g_array_index(transaction->arguments, struct span, before->arguments_end)
	                : NULL,
	          count);
}

static void reply_for_steps(struct resp_client *client, const struct transaction *transaction)
{
	const GArray *steps = transaction->steps;
	const struct step *before = &(struct step){0};

	if (transaction->is_multi)
		resp_write_header(client->connection, '*', steps->len);
	for (guint i = 0; i < steps->len; i++) {
		const struct step *step = &g_array_index(steps, struct step, i);

		if (step->run)
			run_other(client, transaction, before, step);
		else if (step->reply == REPLY_READING || step->reply == REPLY_READINGS)
			reply_for_reads(client, transaction, before, step);
		else
			reply_for_writes(client, transaction, before, step);
		before = step;
	}
}

/* Returns false if the turn's work reaches `limit` first. */
static bool parse_expressions(struct read_group *group, int64_t limit)
{
	struct node *node = node_of(group->client);
	GArray *reads = group->client->transaction->reads;

	for (; group->unparsed < group->end; group->unparsed++) {
		struct read *read = &g_array_index(reads, struct read, group->unparsed);

		clear_read(read);
		if (!name_is_expression(read->subscription))
			continue;
		if (node->work.spent >= limit)
			return false;
		read->expression =
			allowance_open_to_read(connection_allowance(group->client->connection),
		                               node, read->subscription, &read->error);
	}
	return true;
}

static void start_fetches(const struct read_group *group)
{
	struct resp_client *client = group->client;
	struct transaction *transaction = client->transaction;

	for (guint i = group->first; i < group->end; i++) {
		struct read *read = &g_array_index(transaction->reads, struct read, i);

		if (read->error)
			continue;
		read->fetch = fetch_start(
			client->shared->server, connection_allowance(client->connection),
			read->subscription, group->on_fetched, client, &read->error);
		release_expression(client, read);
		transaction->awaited += read->fetch && !fetch_reading(read->fetch);
	}
}

static bool go_on_parsing(struct job *job)
{
	struct read_group *group = OWNER_OF(job, struct read_group, job);

	if (!parse_expressions(group, node_of(group->client)->work.limit))
		return false;
	start_fetches(group);
	group->on_fetched(group->client);
	return true;
}

/* A few expressions are not put off even in a busy turn, so that they follow the writes at once. */
static void start_reads(struct resp_client *client, guint first, guint end,
                        void (*on_fetched)(void *))
{
	struct read_group *group = &client->transaction->starting;
	struct work *work = &node_of(client)->work;

	*group = (struct read_group){.client = client,
	                             .first = first,
	                             .unparsed = first,
	                             .end = end,
	                             .on_fetched = on_fetched};
	if (parse_expressions(group, work->spent + work->budget / 2)) {
		start_fetches(group);
	} else {
		client->transaction->awaited++;
		job_defer(work, &group->job, go_on_parsing);
	}
}

static void reply_and_end(struct resp_client *client)
{
	reply_for_steps(client, client->transaction);
	transaction_discard(client);
}

static void on_fetched(void *context)
{
	struct resp_client *client = context;

	if (--client->transaction->awaited > 0)
		return;
	reply_and_end(client);
	connection_release_input(client->connection);
}

/* While a value is awaited, later commands are held back so that replies stay in order. */
static void read_and_reply(struct resp_client *client, guint first)
{
	start_reads(client, first, client->transaction->reads->len, on_fetched);
	if (client->transaction->awaited > 0)
		connection_hold_input(client->connection);
	else
		reply_and_end(client);
}

/* Returns false if the writes were refused, and then has said so. */
static bool take_outcomes(struct resp_client *client, struct transaction *transaction,
                          const struct write_reply *reply)
{
	if (reply->status > WRITE_LATE) {
		resp_reply_failure(client, "EXECABORT", reply);
		return false;
	}
	transaction->is_late = reply->status == WRITE_LATE;
	for (guint i = 0; i < MIN(reply->count, transaction->writes->len); i++)
		g_array_index(transaction->writes, struct write, i).outcome = reply->outcomes[i];
	return true;
}

static void end_writes(struct resp_client *client, const struct owed_reply *owed,
                       const struct write_reply *reply)
{
	struct transaction *transaction = (struct transaction *)owed;

	if (reply && take_outcomes(client, transaction, reply))
		reply_for_steps(client, transaction);
	transaction_free(client, transaction);
}

static void read_after_writes(struct resp_client *client, const struct owed_reply *owed,
                              const struct write_reply *reply)
{
	(void)owed;
	if (!reply)
		return;
	connection_release_input(client->connection);
	if (take_outcomes(client, client->transaction, reply))
		read_and_reply(client, client->transaction->early_reads);
	else
		transaction_discard(client);
}

static bool submit_writes(struct resp_client *client, const struct transaction *transaction,
                          const struct owed_reply *owed, size_t size)
{
	struct write_request request = {REQUEST_WRITE, transaction->writes->len,
	                                .writes = (void *)transaction->writes->data};

	/* A DEL by itself may name the items of several sources. */
	request.is_divisible = !transaction->is_multi && request.writes->kind == WRITE_DELETE;
	return resp_submit(client, &request, owed, size);
}

static void on_fetched_early(void *context)
{
	struct resp_client *client = context;

	if (--client->transaction->awaited > 0)
		return;
	client->is_put_off = false;
	connection_release_input(client->connection);
}

/* The reads before the writes must have their values first, or they might see those writes. */
static void run_reads_and_writes(struct resp_client *client, struct transaction *transaction)
{
	if (!transaction->has_read_early)
		start_reads(client, 0, transaction->early_reads, on_fetched_early);
	transaction->has_read_early = transaction->awaited > 0;
	if (transaction->has_read_early) {
		resp_put_off(client);
		return;
	}
	transaction->owed.give = read_after_writes;
	connection_hold_input(client->connection);
	submit_writes(client, transaction, &transaction->owed, 0);
}

/* The transaction leaves the client, so that the next can begin while this one's reply is owed. */
static void run_writes(struct resp_client *client, struct transaction *transaction)
{
	transaction->owed.give = end_writes;
	client->transaction = NULL;
	client->is_in_multi = false;
	if (submit_writes(client, transaction, &transaction->owed, transaction->size + KIB))
		return;
	client->transaction = transaction;
	client->is_in_multi = true;
}

/* An EXEC that is put off is read again, but what was queued before it is kept. */
static void run_multi(struct resp_client *client, struct transaction *transaction)
{
	transaction->is_multi = true;
	if (transaction->writes->len > 0 && transaction->reads->len == 0)
		run_writes(client, transaction);
	else if (resp_owes_replies(client))
		resp_put_off(client);
	else if (transaction->writes->len > 0)
		run_reads_and_writes(client, transaction);
	else
		read_and_reply(client, 0);
}

static void run_command(struct resp_client *client, enum reply_kind reply)
{
	if (client->transaction->writes->len == 0) {
		read_and_reply(client, 0);
		return;
	}
	submit_writes(client, client->transaction, reply == REPLY_OK ? &owed_ok : &owed_sum, 0);
	transaction_discard(client);
}

static void submit(struct resp_client *client, struct step step, GError *error)
{
	struct transaction *transaction = transaction_of(client);

	if (error || !take_memory(client, sizeof(step), &error)) {
		resp_reply_error(client, "ERR", error);
		(client->is_in_multi ? transaction_spoil : transaction_discard)(client);
		return;
	}
	step.writes_end = transaction->writes->len;
	step.reads_end = transaction->reads->len;
	step.arguments_end = transaction->arguments->len;
	g_array_append_val(transaction->steps, step);
	if (client->is_in_multi)
		resp_write_simple(client->connection, "QUEUED");
	else
		run_command(client, step.reply);
}

void transaction_submit(struct resp_client *client, enum reply_kind reply, GError *error)
{
	submit(client, (struct step){.reply = reply}, error);
}

void transaction_queue(struct resp_client *client, resp_command *command,
                       const struct span *arguments, size_t count)
{
	GError *error = NULL;

	for (size_t i = 0; i < count && !error; i++) {
		struct span copy = arguments[i];

		append(client, transaction_of(client)->arguments, &copy, &copy, &error);
	}
	submit(client, (struct step){.run = command}, error);
}

void resp_multi(struct resp_client *client, const struct span *arguments, size_t count)
{
	(void)arguments, (void)count;
	client->is_in_multi = true;
	resp_reply_ok(client);
}

void resp_exec(struct resp_client *client, const struct span *arguments, size_t count)
{
	(void)arguments, (void)count;
	if (!client->is_in_multi) {
		resp_write_error(client->connection, "ERR EXEC without MULTI");
	} else if (transaction_of(client)->is_spoiled) {
		resp_write_error(
			client->connection,
			"EXECABORT nothing was done, as a command after MULTI was refused");
		transaction_discard(client);
	} else {
		run_multi(client, client->transaction);
	}
}

void resp_discard(struct resp_client *client, const struct span *arguments, size_t count)
{
	(void)arguments, (void)count;
	if (client->is_in_multi)
		resp_reply_ok(client);
	else
		resp_write_error(client->connection, "ERR DISCARD without MULTI");
	transaction_discard(client);
}
