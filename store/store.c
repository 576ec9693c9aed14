#include "store/store.h"

#include "common/worker.h"
#include "source/journal/journal.h"
#include "store/database.h"

struct store {
	struct journal *journal;
	struct federation *federation;
	struct database *database;
	struct worker *writer; /* has the database to itself while a batch is out */
	void (*log)(const char *text);
	bool is_failing;
};

static void report_change(const struct store *store, const GError *failure)
{
	if (!failure) {
		store->log("the store can be written again");
		return;
	}
	g_autofree char *text = g_strconcat(
		failure->message, "; until it can be, changes that need it are refused", NULL);

	store->log(text);
}

static bool write_batch(void *store, void *batch, GError **error)
{
	return database_write(((struct store *)store)->database, batch, error);
}

static void on_written(void *context, const GError *failure)
{
	struct store *store = context;

	if (failure)
		journal_failed(store->journal, failure->message);
	else
		journal_committed(store->journal);
	if (store->is_failing != (failure != NULL))
		report_change(store, failure);
	store->is_failing = failure;
}

static const struct worker_kind writer_kind = {"store", write_batch, on_written};

void store_flush(struct store *store)
{
	struct batch *batch = journal_next_batch(store->journal);

	if (batch)
		worker_start(store->writer, batch);
}

/* Writes on this thread. That is for the first batch and the last, when there is no writer. */
static bool write_now(struct store *store, GError **error)
{
	if (!database_write(store->database, journal_next_batch(store->journal), error))
		return false;
	journal_committed(store->journal);
	return true;
}

static struct journal *journal_in(void *store)
{
	return ((struct store *)store)->journal;
}

static bool take_record(void *store, const struct record *record, GError **error)
{
	return journal_load_record(journal_in(store), record, error);
}

static void take_deletion(void *store, struct span name, nanos time)
{
	journal_load_deletion(journal_in(store), name, time);
}

static void take_history(void *store, const char *key, const char *saved)
{
	journal_load_history(journal_in(store), key, saved);
}

static bool take_claims(void *store, const char *saved, GError **error)
{
	return federation_restore(((struct store *)store)->federation, saved, error);
}

static void keep_claims(void *store, const char *claims)
{
	journal_store_claims(journal_in(store), claims);
}

static bool load(struct store *store, GError **error)
{
	struct database_reader reader = {store, take_record, take_deletion, take_history,
	                                 take_claims};

	if (!database_read(store->database, &reader, error))
		return false;
	journal_load_lineage(store->journal, database_lineage(store->database));
	federation_save_with(store->federation, keep_claims, store);
	journal_start(store->journal, database_identity(store->database));
	return write_now(store, error);
}

static void store_free(struct store *store)
{
	federation_save_with(store->federation, NULL, NULL);
	database_close(store->database);
	g_free(store);
}

struct store *store_open(const char *folder, struct source *source, struct federation *federation,
                         struct event_base *events, void (*log)(const char *text), GError **error)
{
	struct database *database = database_open(folder, error);

	if (!database)
		return NULL;
	struct store *store = g_new(struct store, 1);

	*store = (struct store){.journal = journal_new(source),
	                        .federation = federation,
	                        .database = database,
	                        .log = log};
	if (load(store, error))
		store->writer = worker_new(&writer_kind, store, events, error);
	if (!store->writer)
		g_clear_pointer(&store, store_free);
	return store;
}

bool store_close(struct store *store, GError **error)
{
	worker_free(store->writer);
	journal_stop(store->journal);
	bool is_written = write_now(store, error);

	if (is_written)
		database_merge_all(store->database);
	store_free(store);
	return is_written;
}
