#include "net/resp/burst.h"

#include "net/io/limits.h"
#include "net/resp/commands.h"
#include "net/resp/publishing.h"
#include "source/prefetch.h"

#define UPPER_OPENING "*3\r\n$7\r\nPUBLISH\r\n"
#define LOWER_OPENING "*3\r\n$7\r\npublish\r\n"

enum { OPENING_SIZE = sizeof(UPPER_OPENING) - 1 };

struct burst {
	struct span names[PREFETCH_NAMES];
	struct span values[PREFETCH_NAMES];
	size_t count;
};

static bool starts_with_publish(struct span input)
{
	return input.length > OPENING_SIZE && (!memcmp(input.bytes, UPPER_OPENING, OPENING_SIZE) ||
	                                       !memcmp(input.bytes, LOWER_OPENING, OPENING_SIZE));
}

/* Whatever is unfinished or malformed is left for the parser to explain. */
static inline bool take_word(struct span *word, struct span *input)
{
	struct resp_fault fault;
	ssize_t size = resp_read_bulk(word, *input, MAX_WORD_SIZE, &fault);

	if (size > 0)
		*input = span_after(*input, (size_t)size);
	return size > 0;
}

static void read_burst(struct burst *burst, struct span input)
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

/* With a direct holder, it owes no replies. */
static bool can_publish_directly(const struct resp_client *client)
{
	return client->session->direct && connection_takes_input(client->connection);
}

size_t resp_run_burst(struct resp_client *client, struct span input)
{
	struct burst burst;
	const char *end = input.bytes;

	if (!client->session || !can_publish_directly(client) || client->is_in_multi ||
	    !(client->rights & RIGHT(ROLE_PUBLISH)) || resp_client_only_listens(client))
		return 0;
	read_burst(&burst, input);
	source_prefetch(client->shared->server->source, burst.names, burst.count);
	for (size_t i = 0; i < burst.count && can_publish_directly(client); i++) {
		resp_publish(client, (struct span[]){burst.names[i], burst.values[i]}, 2);
		if (!client->is_put_off)
			end = burst.values[i].bytes + burst.values[i].length + strlen("\r\n");
	}
	return (size_t)(end - input.bytes);
}
