#include "net/resp/burst.h"

#include "net/io/limits.h"
#include "net/resp/commands.h"
#include "net/resp/publishing.h"
#include "source/prefetch.h"

enum { OPENING_SIZE = sizeof("*3\r\n$7\r\nPUBLISH\r\n") - 1 };

struct burst {
	struct span names[PREFETCH_NAMES];
	struct span values[PREFETCH_NAMES];
	size_t count;
};

/* Compares eight bytes, which unlike memcmp() is never a call. */
static inline bool same_word(const char *first, const char *second)
{
	uint64_t a, b;

	memcpy(&a, first, sizeof(a));
	memcpy(&b, second, sizeof(b));
	return a == b;
}

static inline bool starts_with_publish(struct span input)
{
	if (input.length < OPENING_SIZE || !same_word(input.bytes, "*3\r\n$7\r\n"))
		return false;
	const char *command = input.bytes + sizeof(uint64_t);

	return (same_word(command, "PUBLISH\r") || same_word(command, "publish\r")) &&
	       input.bytes[OPENING_SIZE - 1] == '\n';
}

/* Whatever is unfinished or malformed is left for the parser to explain. */
G_ALWAYS_INLINE static inline bool take_word(struct span *word, struct span *input)
{
	struct resp_fault fault;
	ssize_t size = resp_read_bulk(word, *input, MAX_WORD_SIZE, &fault);

	if (size > 0)
		*input = span_after(*input, (size_t)size);
	return size > 0;
}

G_ALWAYS_INLINE static inline void read_burst(struct burst *burst, struct span input)
{
	size_t count = 0;

	for (; count < PREFETCH_NAMES && starts_with_publish(input); count++) {
		input = span_after(input, OPENING_SIZE);
		if (!take_word(&burst->names[count], &input) ||
		    !take_word(&burst->values[count], &input))
			break;
	}
	burst->count = count;
}

/* The bytes of the burst's first `count` commands. */
static size_t size_of(const struct burst *burst, size_t count, struct span input)
{
	if (count == 0)
		return 0;
	struct span last = burst->values[count - 1];

	return (size_t)(last.bytes - input.bytes) + last.length + strlen("\r\n");
}

/* A session that writes directly owes no replies, so these cannot overtake any. */
static bool can_publish_directly(const struct resp_client *client)
{
	return session_is_direct(client->session) && connection_takes_input(client->connection);
}

/* Returns how many have been answered. */
static size_t publish_all(struct resp_client *client, const struct burst *burst)
{
	struct source_item *items[PREFETCH_NAMES];
	size_t done = 0;

	prefetch_items(items, client->shared->server->source, burst->names, burst->count);
	for (; done < burst->count && can_publish_directly(client); done++) {
		struct span name = burst->names[done], value = burst->values[done];

		if (resp_publish_directly(client, name, items[done], value))
			continue;
		resp_publish(client, (struct span[]){name, value}, 2);
		if (client->is_put_off)
			break;
	}
	return done;
}

size_t resp_run_burst(struct resp_client *client, struct span input)
{
	struct burst burst;

	if (!starts_with_publish(input) || !session_is_direct(client->session) ||
	    client->is_in_multi || !(client->rights & RIGHT(ROLE_PUBLISH)) ||
	    resp_client_only_listens(client))
		return 0;
	read_burst(&burst, input);
	return size_of(&burst, publish_all(client, &burst), input);
}

size_t resp_prefetch_burst(const struct resp_client *client, struct span input)
{
	struct burst burst;
	struct source_item *items[PREFETCH_NAMES];

	read_burst(&burst, input);
	prefetch_items(items, client->shared->server->source, burst.names, burst.count);
	return size_of(&burst, burst.count, input);
}
