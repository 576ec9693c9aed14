#include "net/resp/transaction.h"

#include "net/io/limits.h"
#include "net/resp/publishing.h"
#include "net/resp/read_list.h"

enum { USUAL_STEPS = 16 };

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
	struct read_list reads;
	GArray *arguments;
	GStringChunk *texts;
	size_t size;
	guint early_reads; /* the reads that came before any write, and must see none */
	bool is_multi;
	bool is_reading_early; /* EXEC has been put off for the early reads */
	bool is_spoiled;
	bool is_late;
};

static struct transaction *transaction_of(struct resp_client *client)
{
	if (client->transaction)
		return client->transaction;
	client->transaction = g_new(struct transaction, 1);
	*client->transaction = (struct transaction){
		.steps = g_array_sized_new(FALSE, FALSE, sizeof(struct step), USUAL_STEPS),
		.writes = g_array_sized_new(FALSE, FALSE, sizeof(struct write), USUAL_STEPS),
		.arguments = g_array_new(FALSE, FALSE, sizeof(struct span)),
		.texts = g_string_chunk_new(KIB / 2),
	};
	read_list_init(&client->transaction->reads, client);
	return client->transaction;
}

static void transaction_free(struct resp_client *client, struct transaction *transaction)
{
	read_list_clear(&transaction->reads);
	connection_refund(client->connection, transaction->size);
	g_array_unref(transaction->steps);
	g_array_unref(transaction->writes);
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

/* `text` is a member of the element. It is made to point to a copy, as the input does not last. */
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

	if (!has_room(transaction->reads.all, error) ||
	    !append(client, transaction->reads.all, &read, &read.subscription, error))
		return false;
	transaction->early_reads += transaction->writes->len == 0;
	return true;
}

static void reply_for_writes(struct resp_client *client, const struct transaction *transaction,
                             const struct step *before, const struct step *step)
{
	uint64_t sum = 0;

	for (guint i = before->writes_end; i < step->writes_end; i++) {
		const struct write *write = &g_array_index(transaction->writes, struct write, i);

		sum += resp_hides_outcome(client, write) ? 0 : write->outcome;
	}
	if (transaction->is_late)
		resp_reply_failure(client, "ERR", &(struct write_reply){.status = WRITE_LATE});
	else if (step->reply == REPLY_OK)
		resp_reply_ok(client);
	else
		resp_write_header(client->connection, ':', sum);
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
			read_list_reply(&transaction->reads, before->reads_end, step->reads_end,
			                step->reply == REPLY_READINGS);
		else
			reply_for_writes(client, transaction, before, step);
		before = step;
	}
}

static void reply_and_end(struct resp_client *client)
{
	reply_for_steps(client, client->transaction);
	transaction_discard(client);
}

static void on_fetched(struct resp_client *client)
{
	reply_and_end(client);
	connection_resume_input(client->connection);
}

/* While a value is awaited, later commands are held back so that replies stay in order. */
static void read_and_reply(struct resp_client *client, guint first)
{
	struct read_list *reads = &client->transaction->reads;

	if (read_list_fetch(reads, first, reads->all->len, on_fetched))
		reply_and_end(client);
	else
		connection_pause_input(client->connection);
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

static void read_after_writes(struct resp_client *client,
                              G_GNUC_UNUSED const struct owed_reply *owed,
                              const struct write_reply *reply)
{
	if (!reply)
		return;
	connection_resume_input(client->connection);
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

static void on_fetched_early(struct resp_client *client)
{
	client->is_put_off = false;
	connection_resume_input(client->connection);
}

/* The reads before the writes must have their values first, or they might see those writes. */
static void run_reads_and_writes(struct resp_client *client, struct transaction *transaction)
{
	if (!transaction->is_reading_early)
		read_list_fetch(&transaction->reads, 0, transaction->early_reads, on_fetched_early);
	transaction->is_reading_early = read_list_is_waiting(&transaction->reads);
	if (transaction->is_reading_early) {
		resp_put_off(client);
		return;
	}
	transaction->owed.give = read_after_writes;
	connection_pause_input(client->connection);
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
	if (transaction->writes->len > 0 && transaction->reads.all->len == 0)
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
	step.reads_end = transaction->reads.all->len;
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

void resp_multi(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                G_GNUC_UNUSED size_t count)
{
	client->is_in_multi = true;
	resp_reply_ok(client);
}

void resp_exec(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
               G_GNUC_UNUSED size_t count)
{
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

void resp_discard(struct resp_client *client, G_GNUC_UNUSED const struct span *arguments,
                  G_GNUC_UNUSED size_t count)
{
	if (client->is_in_multi)
		resp_reply_ok(client);
	else
		resp_write_error(client->connection, "ERR DISCARD without MULTI");
	transaction_discard(client);
}
