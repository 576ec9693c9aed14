/*
 * What a link has sent that the other end may not have taken. Both ends count the messages, so
 * after a break one number tells which of them were lost. Heartbeats and the like, which are of
 * use only at the time, are not counted.
 */
#pragma once

#include "base/buffer.h"
#include "common/error.h"
#include "core/protocol/message.h"

/* All zeros is that of a new link. */
struct send_log {
	struct buffer entries; /* a uint32_t for each message: the slot, if it was news */
	GQueue copies;         /* of those that were not news */
	uint64_t confirmed;    /* the messages before the first entry */
};

bool send_log_counts(const struct message *message);

void send_log_clear(struct send_log *log);
void send_log_add(struct send_log *log, const struct message *message);

/* For news, the entry is all that send_log_add() keeps. */
static inline void send_log_add_entry(struct send_log *log, uint32_t entry)
{
	struct buffer *entries = &log->entries;

	if (buffer_space(entries) < sizeof(entry))
		abort_unless_allocated(buffer_reserve(entries, sizeof(entry), NULL));
	memcpy(entries->end, &entry, sizeof(entry));
	entries->end += sizeof(entry);
}

/* Forgets the first `taken` messages of the link. Returns false if that count is impossible. */
bool send_log_confirm(struct send_log *log, uint64_t taken);

/*
 * Takes back all that is not confirmed. The messages go to the head of `pending`, in their order.
 * News is never repeated, as there may be newer; its slots are returned, as sorted uint32_t.
 */
GArray *send_log_rewind(struct send_log *log, GQueue *pending);
