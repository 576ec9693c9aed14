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
	nanos time;       /* the value's own, or 0 */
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
	unsigned bad_names;
};

struct outbox *outbox_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop)
{
	struct outbox *outbox = g_new(struct outbox, 1);

	*outbox = (struct outbox){
		.publisher = publisher,
		.stop = stop,
		.name = g_string_new(prefix),
		.prefix_length = strlen(prefix),
		.entries = span_table_new(g_free),
		.waiting = STAILQ_HEAD_INITIALIZER(outbox->waiting),
	};
	publisher_hold(publisher, 0);
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	g_hash_table_unref(outbox->entries);
	g_string_free(outbox->name, TRUE);
	g_free(outbox);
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

static enum nearcast_result send_entry(struct nearcast *client, const struct entry *entry)
{
	if (entry->is_only_if_new)
		return nearcast_publish_if_new(client, entry->bytes, entry->value.text);
	return nearcast_publish_at(client, entry->bytes, entry->value.text, entry->time);
}

/* Whether its latest value is still on its way to the source. */
static bool is_pending(const struct outbox *outbox, const struct entry *entry)
{
	return entry->is_waiting ||
	       entry->ordinal > outbox->sent - nearcast_unconfirmed(outbox->publisher->client);
}

static void send_waiting(struct outbox *outbox)
{
	for (struct entry *entry; (entry = STAILQ_FIRST(&outbox->waiting));) {
		if (send_entry(outbox->publisher->client, entry) != NEARCAST_OK)
			return;
		STAILQ_REMOVE_HEAD(&outbox->waiting, next_waiting);
		entry->is_waiting = false;
		entry->ordinal = ++outbox->sent;
	}
}

static void set(struct outbox *outbox, struct entry *entry, const struct value *value, nanos time,
                bool is_only_if_new)
{
	entry->value = *value;
	entry->time = time;
	entry->is_only_if_new = is_only_if_new;
	entry->is_nan_explained &= !value_is_number(value);
	enqueue(outbox, entry);
	send_waiting(outbox);
}

void outbox_put(struct outbox *outbox, struct span name, const struct value *value)
{
	outbox_put_at(outbox, name, value, 0);
}

void outbox_put_at(struct outbox *outbox, struct span name, const struct value *value, nanos time)
{
	struct entry *entry = entry_named(outbox, name);

	/* As at the source, a late value must not replace a newer one that waits. */
	if (entry && !(entry->is_waiting && time && time < entry->time))
		set(outbox, entry, value, time, false);
}

void outbox_put_if_new(struct outbox *outbox, struct span name, const struct value *value)
{
	struct entry *entry = entry_named(outbox, name);

	if (!entry || is_pending(outbox, entry))
		return;
	/* An old NaN cannot mislead, so it is published outright if it is the first value here. */
	set(outbox, entry, value, 0, value_is_number(value) || entry->value.kind != VALUE_ABSENT);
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
		if (is_pending(outbox, entry) ||
		    nearcast_is_last_publisher(outbox->publisher->client,
		                               ((struct entry *)entry)->bytes))
			set(outbox, entry, &value_nan, 0, false);
}

static bool run_once(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error)
{
	if (!publisher_wait(outbox->publisher, other, deadline, error))
		return false;
	send_waiting(outbox);
	return true;
}

bool outbox_wait(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error)
{
	return !*outbox->stop && run_once(outbox, other, deadline, error) && !*outbox->stop;
}

bool outbox_flush(struct outbox *outbox, GError **error)
{
	struct nearcast *client = outbox->publisher->client;

	while (nearcast_server(client) &&
	       (!STAILQ_EMPTY(&outbox->waiting) || nearcast_unconfirmed(client) > 0))
		if (!run_once(outbox, NULL, NEVER, error))
			return false;
	return nearcast_server(client) || error_set(error, "the source is out of reach");
}
