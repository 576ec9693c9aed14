#include "core/link/send_log.h"

static const uint32_t no_slot = UINT32_MAX;

bool send_log_counts(const struct message *message)
{
	switch (message->kind) {
	case MESSAGE_JOIN:
	case MESSAGE_WELCOME:
	case MESSAGE_WELCOME_BACK:
	case MESSAGE_PING:
	case MESSAGE_PONG:
	case MESSAGE_OPEN_STREAM: /* these two are sent again only if they are still wanted */
	case MESSAGE_REQUESTS:
		return false;
	default:
		return !message_is_routine(message);
	}
}

void send_log_clear(struct send_log *log)
{
	buffer_clear(&log->entries, NULL);
	g_queue_clear_full(&log->copies, g_free);
}

G_GNUC_NO_INLINE static void add_copy(struct send_log *log, const struct message *message)
{
	g_queue_push_tail(&log->copies, message_duplicate(message));
	send_log_add_entry(log, no_slot);
}

void send_log_add(struct send_log *log, const struct message *message)
{
	if (message_is_news(message))
		send_log_add_entry(log, (uint32_t)message->update.slot);
	else if (send_log_counts(message))
		add_copy(log, message);
}

static size_t entry_count(const struct send_log *log)
{
	return buffer_length(&log->entries) / sizeof(uint32_t);
}

static uint32_t entry_at(const struct send_log *log, size_t index)
{
	uint32_t entry;

	memcpy(&entry, log->entries.start + index * sizeof(entry), sizeof(entry));
	return entry;
}

bool send_log_confirm(struct send_log *log, uint64_t taken)
{
	uint64_t count = taken - log->confirmed;

	if (taken < log->confirmed || count > entry_count(log))
		return false;
	for (size_t i = 0; i < count && log->copies.length > 0; i++)
		if (entry_at(log, i) == no_slot)
			g_free(g_queue_pop_head(&log->copies));
	buffer_skip(&log->entries, count * sizeof(uint32_t));
	log->confirmed = taken;
	return true;
}

static int compare_slots(gconstpointer a, gconstpointer b)
{
	const uint32_t *one = a, *other = b;

	return (*one > *other) - (*one < *other);
}

GArray *send_log_rewind(struct send_log *log, GQueue *pending)
{
	GArray *slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (size_t i = 0; i < entry_count(log); i++) {
		uint32_t entry = entry_at(log, i);

		if (entry == no_slot)
			g_queue_push_head(pending, g_queue_pop_tail(&log->copies));
		else
			g_array_append_val(slots, entry);
	}
	send_log_clear(log);
	g_array_sort(slots, compare_slots);
	return slots;
}
