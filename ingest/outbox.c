#include "ingest/outbox.h"

#include "common/span_table.h"
#include "core/protocol/limits.h"
#include "formats/line.h"

#include <sys/queue.h>

enum { MOST_BAD_NAMES_TOLD = 20 };

struct entry {
	struct span name;
	TAILQ_ENTRY(entry) next_waiting;
	struct value value;
	nanos time;         /* the value's own, or 0 */
	uint64_t instant;   /* in which it was last put */
	uint64_t queued_in; /* the instant in which it joined the queue */
	uint64_t ordinal;   /* the outbox's `sent` after the batch in which it was last sent */
	bool is_waiting;
	bool was_refused; /* alone or in a batch, so it is next sent alone */
	bool is_only_if_new;
	bool is_nan_explained;
	char bytes[];
};

/* A value that is on its way, and its batch's ordinal. */
struct sent_value {
	struct entry *entry;
	uint64_t ordinal;
};

struct outbox {
	struct publisher *publisher;
	const volatile sig_atomic_t *stop;
	GString *name; /* the prefix, and after it the name last looked up */
	size_t prefix_length;
	GHashTable *entries;
	TAILQ_HEAD(, entry) waiting;
	size_t waiting_count;
	uint64_t instant; /* the present one, from 1 */
	uint64_t sent;
	unsigned bad_names;
	struct nearcast_pair batch[NEARCAST_MAX_TOGETHER];
	struct entry *batched[NEARCAST_MAX_TOGETHER];            /* the entries of those pairs */
	struct sent_value unconfirmed[NEARCAST_MAX_UNCONFIRMED]; /* a ring, by `sent` */
};

static void enqueue(struct outbox *outbox, struct entry *entry)
{
	if (entry->is_waiting)
		return;
	TAILQ_INSERT_TAIL(&outbox->waiting, entry, next_waiting);
	outbox->waiting_count++;
	entry->is_waiting = true;
	entry->queued_in = outbox->instant;
}

static struct sent_value *sent_value(struct outbox *outbox, uint64_t number)
{
	return &outbox->unconfirmed[number % NEARCAST_MAX_UNCONFIRMED];
}

/*
 * One item that the source will not take, such as a name that it computes, must not leave the rest
 * of its batch at old values. So they all go again, one by one.
 */
static bool retry_refused(void *context, uint64_t ordinal)
{
	struct outbox *outbox = context;
	uint64_t before = ordinal;

	while (sent_value(outbox, before)->ordinal == ordinal)
		before--;
	bool is_batch = ordinal - before > 1;

	for (uint64_t number = before + 1; number <= ordinal; number++) {
		struct entry *entry = sent_value(outbox, number)->entry;

		entry->was_refused = true;
		if (is_batch && entry->ordinal == ordinal)
			enqueue(outbox, entry);
	}
	return is_batch;
}

struct outbox *outbox_new(struct publisher *publisher, const char *prefix,
                          const volatile sig_atomic_t *stop)
{
	struct outbox *outbox = g_new0(struct outbox, 1);

	outbox->publisher = publisher;
	outbox->stop = stop;
	outbox->name = g_string_new(prefix);
	outbox->prefix_length = strlen(prefix);
	outbox->entries = span_table_new(g_free);
	outbox->instant = 1;
	TAILQ_INIT(&outbox->waiting);
	publisher->retry = retry_refused;
	publisher->retry_context = outbox;
	publisher_hold(publisher, 0);
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	outbox->publisher->retry = NULL;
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

/* Whether the entry's latest value is still on its way to the source. */
static bool is_pending(const struct outbox *outbox, const struct entry *entry)
{
	return entry->is_waiting ||
	       entry->ordinal > outbox->sent - nearcast_unconfirmed(outbox->publisher->client);
}

static bool may_share_batch(const struct entry *entry)
{
	return !entry->is_only_if_new && !entry->was_refused;
}

/* One late value makes the source ignore its whole batch, so instants with times are not merged. */
static bool may_follow(const struct entry *entry, const struct entry *first)
{
	return may_share_batch(first) && may_share_batch(entry) && entry->time == first->time &&
	       (!entry->time || entry->queued_in == first->queued_in);
}

/*
 * Takes as many instants as fit from the head of the queue, and returns how many values. It passes
 * over the values that have another owner than the first.
 */
static size_t fill_batch(struct outbox *outbox)
{
	struct entry *first = TAILQ_FIRST(&outbox->waiting);
	unsigned owner = publisher_owner(outbox->publisher, first->bytes);
	size_t count = 0;
	size_t in_whole_instants = 0;

	for (struct entry *entry = first; entry; entry = TAILQ_NEXT(entry, next_waiting)) {
		if (entry != first && !may_follow(entry, first))
			break;
		if (publisher_owner(outbox->publisher, entry->bytes) != owner)
			continue;
		if (count > 0 && entry->queued_in != outbox->batched[count - 1]->queued_in)
			in_whole_instants = count;
		if (count == NEARCAST_MAX_TOGETHER)
			return in_whole_instants ? in_whole_instants : count;
		outbox->batched[count] = entry;
		outbox->batch[count++] = (struct nearcast_pair){entry->bytes, entry->value.text};
	}
	return count;
}

static enum nearcast_result send_batch(struct outbox *outbox, size_t count)
{
	struct nearcast *client = outbox->publisher->client;
	const struct entry *first = TAILQ_FIRST(&outbox->waiting);

	if (first->is_only_if_new)
		return nearcast_publish_if_new(client, first->bytes, first->value.text);
	if (count == 1)
		return nearcast_publish_at(client, first->bytes, first->value.text, first->time);
	return nearcast_publish_together(client, outbox->batch, count, first->time);
}

static void note_sent(struct outbox *outbox, size_t count)
{
	uint64_t ordinal = outbox->sent + count;

	for (size_t i = 0; i < count; i++) {
		struct entry *entry = outbox->batched[i];

		TAILQ_REMOVE(&outbox->waiting, entry, next_waiting);
		entry->is_waiting = entry->was_refused = false;
		entry->ordinal = ordinal;
		*sent_value(outbox, ++outbox->sent) = (struct sent_value){entry, ordinal};
	}
	outbox->waiting_count -= count;
}

static bool has_room(const struct outbox *outbox)
{
	return nearcast_unconfirmed(outbox->publisher->client) +
	               MIN(outbox->waiting_count, NEARCAST_MAX_TOGETHER) <=
	       NEARCAST_MAX_UNCONFIRMED;
}

void outbox_end_instant(struct outbox *outbox)
{
	outbox->instant++;
	if (outbox->waiting_count > 1)
		publisher_learn_owners(outbox->publisher);
	while (outbox->waiting_count > 0 && has_room(outbox)) {
		size_t count = fill_batch(outbox);

		if (send_batch(outbox, count) != NEARCAST_OK)
			return;
		note_sent(outbox, count);
	}
}

static void set(struct outbox *outbox, struct entry *entry, const struct value *value, nanos time,
                bool is_only_if_new)
{
	/* An item that comes twice, as in a list of trades, is two samples. */
	if (entry->instant == outbox->instant)
		outbox_end_instant(outbox);
	entry->instant = outbox->instant;
	entry->value = *value;
	entry->time = time;
	entry->is_only_if_new = is_only_if_new;
	entry->is_nan_explained &= !value_is_number(value);
	enqueue(outbox, entry);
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
	outbox_end_instant(outbox);
}

static bool run_once(struct outbox *outbox, struct pollfd *other, nanos deadline, GError **error)
{
	if (!publisher_wait(outbox->publisher, other, deadline, error))
		return false;
	outbox_end_instant(outbox);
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
	       (outbox->waiting_count > 0 || nearcast_unconfirmed(client) > 0))
		if (!run_once(outbox, NULL, NEVER, error))
			return false;
	return nearcast_server(client) || error_set(error, "the source is out of reach");
}
