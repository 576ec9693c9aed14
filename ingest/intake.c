#include "ingest/intake.h"

#include "common/span_table.h"
#include "core/limits.h"
#include "ingest/line.h"

#include <sys/queue.h>

enum { MOST_BAD_NAMES_TOLD = 20 };

struct entry {
	struct span name;
	STAILQ_ENTRY(entry) next_waiting;
	struct value value;
	uint64_t ordinal; /* under which it was last sent */
	bool is_waiting;
	bool is_undated;
	bool has_complained;
	char bytes[];
};

struct intake {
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

struct intake *intake_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop)
{
	struct intake *intake = g_new(struct intake, 1);

	*intake = (struct intake){
		.publisher = publisher,
		.stop = stop,
		.connections = publisher->connections,
		.name = g_string_new(prefix),
		.prefix_length = strlen(prefix),
		.entries = span_table_new(g_free),
		.waiting = STAILQ_HEAD_INITIALIZER(intake->waiting),
	};
	return intake;
}

void intake_free(struct intake *intake)
{
	g_hash_table_unref(intake->entries);
	g_string_free(intake->name, TRUE);
	g_free(intake);
}

bool intake_has_reconnected(struct intake *intake)
{
	unsigned known = intake->connections;

	intake->connections = intake->publisher->connections;
	return intake->connections != known;
}

note_function *intake_note(const struct intake *intake)
{
	return intake->publisher->note;
}

bool intake_has_prefix(const struct intake *intake)
{
	return intake->prefix_length > 0;
}

static bool admits(struct intake *intake, struct span name)
{
	g_autoptr(GError) error = NULL;

	if (g_hash_table_size(intake->entries) == MAX_ITEMS)
		error_set(&error, "there are more items than the limit of %d", MAX_ITEMS);
	else if (line_check_item(name, &error))
		return true;
	if (intake->bad_names < MOST_BAD_NAMES_TOLD)
		intake->publisher->note("left out a value%s: %s",
		                        ++intake->bad_names == MOST_BAD_NAMES_TOLD
		                                ? ", and will not mention others like it"
		                                : "",
		                        error->message);
	return false;
}

/* NULL if no item can have that name. */
static struct entry *entry_named(struct intake *intake, struct span own)
{
	g_string_truncate(intake->name, intake->prefix_length);
	g_string_append_len(intake->name, own.bytes, (gssize)own.length);
	struct span name = {intake->name->str, intake->name->len};
	struct entry *entry = g_hash_table_lookup(intake->entries, &name);

	if (entry || !admits(intake, name))
		return entry;
	entry = g_malloc0(sizeof(*entry) + name.length + 1);
	entry->name = (struct span){memcpy(entry->bytes, name.bytes, name.length), name.length};
	g_hash_table_add(intake->entries, entry);
	return entry;
}

static void line_up(struct intake *intake, struct entry *entry)
{
	if (!entry->is_waiting)
		STAILQ_INSERT_TAIL(&intake->waiting, entry, next_waiting);
	entry->is_waiting = true;
}

static void send_waiting(struct intake *intake)
{
	for (struct entry *entry; (entry = STAILQ_FIRST(&intake->waiting));) {
		if ((entry->is_undated ? nearcast_publish_if_new
		                       : nearcast_publish)(intake->publisher->client, entry->bytes,
		                                           entry->value.text) != NEARCAST_OK)
			return;
		STAILQ_REMOVE_HEAD(&intake->waiting, next_waiting);
		entry->is_waiting = false;
		entry->ordinal = ++intake->sent;
	}
}

static void set(struct intake *intake, struct entry *entry, const struct value *value,
                bool is_undated)
{
	entry->value = *value;
	entry->is_undated = is_undated;
	entry->has_complained &= !value_is_number(value);
	line_up(intake, entry);
	send_waiting(intake);
}

void intake_put(struct intake *intake, struct span name, const struct value *value)
{
	struct entry *entry = entry_named(intake, name);

	if (entry)
		set(intake, entry, value, false);
}

void intake_offer(struct intake *intake, struct span name, const struct value *value)
{
	struct entry *entry = entry_named(intake, name);

	if (!entry || entry->is_waiting || entry->ordinal > intake->confirmed)
		return;
	/* With nothing newer to go by, an old word that there is no value is safe to pass on. */
	set(intake, entry, value, value_is_number(value) || entry->value.kind != VALUE_ABSENT);
}

void intake_complain(struct intake *intake, struct span name, const char *cause)
{
	struct entry *entry = entry_named(intake, name);

	if (!entry || entry->has_complained)
		return;
	entry->has_complained = true;
	intake->publisher->note("%s has no value: %s", quote_span(entry->name).text, cause);
}

void intake_lose(struct intake *intake)
{
	GHashTableIter each;
	gpointer entry;

	for (g_hash_table_iter_init(&each, intake->entries);
	     g_hash_table_iter_next(&each, &entry, NULL);)
		set(intake, entry, &value_nan, false);
}

/* Only the latest value of each item is sent again, so none can go back in time. */
static void repeat_unconfirmed(struct intake *intake)
{
	GHashTableIter each;
	gpointer entry;

	for (g_hash_table_iter_init(&each, intake->entries);
	     g_hash_table_iter_next(&each, &entry, NULL);)
		if (((struct entry *)entry)->ordinal > intake->confirmed)
			line_up(intake, entry);
}

static bool turn(struct intake *intake, struct pollfd *other, nanos deadline, GError **error)
{
	struct nearcast *client = intake->publisher->client;

	if (!publisher_wait(intake->publisher, other, deadline, error))
		return false;
	if (!nearcast_server(client) && intake->confirmed < intake->sent)
		repeat_unconfirmed(intake);
	intake->confirmed = intake->sent - nearcast_unconfirmed(client);
	send_waiting(intake);
	return true;
}

bool intake_wait(struct intake *intake, struct pollfd *other, nanos deadline, GError **error)
{
	return !*intake->stop && turn(intake, other, deadline, error) && !*intake->stop;
}

bool intake_flush(struct intake *intake, GError **error)
{
	while (!STAILQ_EMPTY(&intake->waiting) || intake->confirmed < intake->sent) {
		if (!nearcast_server(intake->publisher->client))
			return error_set(error, "the source is out of reach");
		if (!turn(intake, NULL, NEVER, error))
			return false;
	}
	return true;
}
