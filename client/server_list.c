#include "client/server_list.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { MAX_LEARNED = 4, MAX_REPLICAS = 7, FIRST_PAUSE_MS = 200, LONGEST_PAUSE_MS = 1000 };

static struct server_entry entry_of(const char *text, size_t length)
{
	struct server_entry entry = {0};

	snprintf(entry.address.text, sizeof(entry.address.text), "%.*s", (int)length, text);
	return entry;
}

bool server_list_init(struct server_list *list, const char *servers)
{
	static const char separators[] = ", ";
	size_t most = 1 + MAX_REPLICAS + MAX_LEARNED;

	for (const char *at = servers; *at; at++)
		most += strchr(separators, *at) != NULL;
	*list = (struct server_list){.entries = calloc(most, sizeof(*list->entries))};
	if (!list->entries)
		return false;
	do {
		size_t length = strcspn(servers, separators);

		list->entries[list->listed++] = entry_of(servers, length);
		servers += length + strspn(servers + length, separators);
	} while (*servers);
	list->count = list->listed;
	if (getrandom(&list->seed, sizeof(list->seed), GRND_NONBLOCK) < 0)
		list->seed = (unsigned)(uintptr_t)list;
	return true;
}

void server_list_clear(struct server_list *list)
{
	free(list->entries);
}

struct address_text server_list_next(struct server_list *list)
{
	if (list->turn >= list->count)
		list->turn = 0;
	return list->entries[list->turn++].address;
}

struct address_text server_list_choose(struct server_list *list, size_t place)
{
	list->turn = place;
	return server_list_next(list);
}

size_t server_list_preferred(const struct server_list *list)
{
	return list->turn <= list->listed ? list->turn - 1 : list->listed;
}

size_t server_list_random(struct server_list *list, size_t limit)
{
	return (size_t)rand_r(&list->seed) % limit;
}

size_t server_list_find(const struct server_list *list, const char *address)
{
	size_t place = 0;

	while (place < list->count && strcmp(list->entries[place].address.text, address) != 0)
		place++;
	return place;
}

/* From a node on another machine, such an address would lead to the client's own machine. */
static bool means_this_machine(const char *text)
{
	struct address address;

	return address_split(&address, text) == ADDRESS_GOOD &&
	       (address_is_loopback(&address) || address_is_wildcard(&address) ||
	        !strcmp(address.host, "localhost"));
}

static bool is_of_use(const struct server_list *list, const struct server_entry *entry,
                      bool is_on_loopback)
{
	return server_list_find(list, entry->address.text) == list->count &&
	       (is_on_loopback || !means_this_machine(entry->address.text));
}

/*
 * Finds the next string under a key, which is given with its quotes. The key cannot match inside a
 * JSON string, where quotes are escaped. Unlike a full parser, this search needs no memory.
 */
static const char *next_address(const char *json, const char *key, struct server_entry *entry)
{
	while ((json = strstr(json, key))) {
		json += strlen(key);
		const char *start = json + strspn(json, ": ");

		if (*json == ':' && *start++ == '"') {
			*entry = entry_of(start, strcspn(start, "\""));
			return start;
		}
	}
	return NULL;
}

/* Keeps a random sample of the addresses, so that a dead node's clients spread over the rest. */
static void learn_key(struct server_list *list, const char *json, const char *key,
                      bool is_on_loopback)
{
	struct server_entry entry;
	size_t first = list->listed + list->replicas;
	size_t seen = MAX_LEARNED;

	while ((json = next_address(json, key, &entry))) {
		if (!is_of_use(list, &entry, is_on_loopback))
			continue;
		size_t place = list->count < first + MAX_LEARNED ? list->count++ - first
		                                                 : server_list_random(list, seen++);

		if (place < MAX_LEARNED && first + place != server_list_current(list))
			list->entries[first + place] = entry;
	}
}

void server_list_learn(struct server_list *list, const char *peers, bool is_on_loopback)
{
	learn_key(list, peers, "\"listen\"", is_on_loopback);
	learn_key(list, peers, "\"source\"", is_on_loopback);
}

/* Keeps the first `count` entries, and after them the node in use if it is not among those. */
static void cut_back(struct server_list *list, size_t count)
{
	if (list->turn > count && list->turn <= list->count) {
		list->entries[count++] = list->entries[server_list_current(list)];
		list->turn = count;
	}
	list->count = count;
}

void server_list_set_replicas(struct server_list *list, const char *addresses, bool is_on_loopback)
{
	cut_back(list, list->listed);
	for (size_t length;
	     (length = strcspn(addresses, ",")) && list->count < list->listed + MAX_REPLICAS;
	     addresses += length + (addresses[length] == ',')) {
		struct server_entry entry = entry_of(addresses, length);

		if (is_of_use(list, &entry, is_on_loopback))
			list->entries[list->count++] = entry;
	}
	list->replicas = list->count - list->listed;
}

void server_list_forget(struct server_list *list)
{
	list->count = list->listed + list->replicas;
}

int server_list_pause_ms(struct server_list *list, unsigned failed_attempts)
{
	size_t longest = FIRST_PAUSE_MS * (1 + failed_attempts / list->count);

	return (int)server_list_random(list,
	                               longest < LONGEST_PAUSE_MS ? longest : LONGEST_PAUSE_MS);
}
