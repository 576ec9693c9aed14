#include "ingest/outbox.h"

#include "common/span_table.h"
#include "core/protocol/limits.h"
#include "formats/line.h"

#include <sys/queue.h>

enum { MOST_BAD_NAMES_TOLD = 20 };

struct entry {
	struct span name;
	STAILQ_ENTRY(entry) next_waiting;
	struct value value;
	uint64_t ordinal; /* the outbox's `sent` when it was last sent */
	bool is_waiting;
	bool is_only_if_new;
	bool is_nan_explained;
	char bytes[];
};

struct outbox {
	struct publisher *publisher;
	const volatile sig_atomic_t *stop;
	GString *name; /* the prefix, and after it the name last looked up */
	size_t prefix_length;
	GHashTable *entries;
	STAILQ_HEAD(, entry) waiting;
	uint64_t sent;
	uint64_t confirmed;
	unsigned connections;
	unsigned bad_names;
};

struct outbox *outbox_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop)
{
	struct outbox *outbox = g_new(struct outbox, 1);

	*outbox = (struct outbox){
		.publisher = publisher,
		.stop = stop,
		.connections = publisher->connections,
		.name = g_string_new(prefix),
		.prefix_length = strlen(prefix),
		.entries = span_table_new(g_free),
		.waiting = STAILQ_HEAD_INITIALIZER(outbox->waiting),
	};
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	g_hash_table_unref(outbox->entries);
	g_string_free(outbox->name, TRUE);
	g_free(outbox);
}

bool outbox_has_reconnected(struct outbox *outbox)
{
	unsigned known = outbox->connections;

	outbox->connections = outbox->publisher->connections;
	return outbox->connections != known;
}

note_function *outbox_note(const struct outbox *outbox)
{
	return outbox->publisher->note;
}

bool outbox_has_prefix(const struct outbox *outbox)
{
	return outbox->prefix_length > 0;
}

static bool can_add(struct outbox *outbox, struct span name)
{
	g_autoptr(GError) error = NULL;

	if (g_hash_table_size(outbox->entries) == MAX_ITEMS)
		error_set(&error, "there are more items than the limit of %d", MAX_ITEMS);
	else if (line_check_item(name, &error))
		return true;
	if (outbox->bad_names < MOST_BAD_NAMES_TOLD)
		outbox->publisher->note("left out a value%s: %s",
		                        ++outbox->bad_names == MOST_BAD_NAMES_TOLD
		                                ? ", and will not mention others like it"
		                                : "",
		                        error->message);
	return false;
}

/* NULL if no item can have that name. */
static struct entry *entry_named(struct outbox *outbox, struct span own)
{
	g_string_truncate(outbox->name, outbox->prefix_length);
	g_string_append_len(outbox->name, own.bytes, (gssize)own.length);
	struct span name = {outbox->name->str, outbox->name->len};
	struct entry *entry = g_hash_table_lookup(outbox->entries, &name);

	if (entry || !can_add(outbox, name))
		return entry;
	entry = g_malloc0(sizeof(*entry) + name.length + 1);
	entry->name = (struct span){memcpy(entry->bytes, name.bytes, name.length), name.length};
	g_hash_table_add(outbox->entries, entry);
	return entry;
}

static void enqueue(struct outbox *outbox, struct entry *entry)
{
	if (!entry->is_waiting)
		STAILQ_INSERT_TAIL(&outbox->waiting, entry, next_waiting);
	entry->is_waiting = true;
}

static void send_waiting(struct outbox *outbox)
{
	for (struct entry *entry; (entry = STAILQ_FIRST(&outbox->waiting));) {
		if ((entry->is_only_if_new ? nearcast_publish_if_new : nearcast_publish)(
			    outbox->publisher->client, entry->bytes, entry->value.text) !=
		    NEARCAST_OK)
			return;
		STAILQ_REMOVE_HEAD(&outbox->waiting, next_waiting);
		entry->is_waiting = false;
		entry->ordinal = ++outbox->sent;
	}
}

static void set(struct outbox *outbox, struct entry *entry, const struct value *value,
                bool is_only_if_new)
{
	entry->value = *value;
	entry->is_only_if_new = is_only_if_new;
	entry->is_nan_explained &= !value_is_number(value);
	enqueue(outbox, entry);
	send_waiting(outbox);
}

void outbox_put(struct outbox *outbox, struct span name, const struct value *value)
{
	struct entry *entry = entry_named(outbox, name);

	if (entry)
		set(outbox, entry, value, false);
}

void outbox_put_if_new(struct outbox *outbox, struct span name, const struct value *value)
{
	struct entry *entry = entry_named(outbox, name);

	if (!entry || entry->is_waiting || entry->ordinal > outbox->confirmed)
		return;
	/* An old NaN cannot mislead, so it is published outright if it is the first value here. */
	set(outbox, entry, value, value_is_number(value) || entry->value.kind != VALUE_ABSENT);
}

void outbox_explain_nan(struct outbox *outbox, struct span name, const char *cause)
{
	struct entry *entry = entry_named(outbox, name);

	if (!entry || entry->is_nan_explained)
		return;
	entry->is_nan_explained = true;
	outbox->publisher->note("%s has no value: %s", quote_span(entry->name).text, cause);
}

void outbox_set_all_nan(struct outbox *outbox)
{
	GHashTableIter each;
	gpointer entry;

	for (g_hash_table_iter_init(&each, outbox->entries);
	     g_hash_table_iter_next(&each, &entry, NULL);)
		set(outbox, entry, &value_nan, false);
}

/* Only the latest value of each item is sent again, so none can go back in time. */
static void repeat_unconfirmed(struct outbox *outbox)
{
	GHashTableIter each;
	gpointer entry;

	for (g_hash_table_iter_init(&each, outbox->entries);
	     g_hash_table_iter_next(&each, &entry, NULL);)
		if (((struct entry *)entry)->ordinal > outbox->confirmed)
			enqueue(outbox, entry);
}

static bool run_once(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error)
{
	struct nearcast *client = outbox->publisher->client;

	if (!publisher_wait(outbox->publisher, other, deadline, error))
		return false;
	if (!nearcast_server(client) && outbox->confirmed < outbox->sent)
		repeat_unconfirmed(outbox);
	outbox->confirmed = outbox->sent - nearcast_unconfirmed(client);
	send_waiting(outbox);
	return true;
}

bool outbox_wait(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error)
{
	return !*outbox->stop && run_once(outbox, other, deadline, error) && !*outbox->stop;
}

bool outbox_flush(struct outbox *outbox, GError **error)
{
	while (!STAILQ_EMPTY(&outbox->waiting) || outbox->confirmed < outbox->sent) {
		if (!nearcast_server(outbox->publisher->client))
			return error_set(error, "the source is out of reach");
		if (!run_once(outbox, NULL, NEVER, error))
			return false;
	}
	return true;
}
