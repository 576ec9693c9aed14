/* The nodes that a client may use: those that it was given, and a few that it has learned of. */
#pragma once

#include "base/address.h"

struct server_entry {
	struct address_text address;
	bool is_related;         /* the node has shared a source with the one in use */
	bool is_known_unrelated; /* the program has been told that it shares none */
};

struct server_list {
	struct server_entry *entries; /* the listed nodes, then replicas, then learned nodes */
	size_t listed;
	size_t replicas;
	size_t count;
	size_t turn;   /* the place after that of the node in use */
	unsigned seed; /* for rand_r(), so that no two clients choose alike */
};

/* `servers` has commas between its addresses. Fails only for want of memory. */
bool server_list_init(struct server_list *list, const char *servers);
void server_list_clear(struct server_list *list);

/* Takes the next node into use, and after the last one the first again. */
struct address_text server_list_next(struct server_list *list);
/* Takes the node at this place into use. */
struct address_text server_list_choose(struct server_list *list, size_t place);
/* The place of the node in use. */
static inline size_t server_list_current(const struct server_list *list)
{
	return list->turn - 1;
}
/* The place of the address, or `count` if it is not in the list. */
size_t server_list_find(const struct server_list *list, const char *address);
/* How many listed nodes come before the node in use. */
size_t server_list_preferred(const struct server_list *list);

/*
 * Adds addresses from a node's answer to PEERS. Loopback addresses are taken only if that node was
 * itself reached on loopback.
 */
void server_list_learn(struct server_list *list, const char *peers, bool is_on_loopback);
/* The same for the replicas of the node in use, listed with commas. It drops the learned nodes. */
void server_list_set_replicas(struct server_list *list, const char *addresses, bool is_on_loopback);
/* Drops the learned addresses. */
void server_list_forget(struct server_list *list);

/* A random pause before the next attempt, longer after many have failed. */
int server_list_pause_ms(struct server_list *list, unsigned failed_attempts);
/* A random number below the limit. */
size_t server_list_random(struct server_list *list, size_t limit);
