/* The nodes that a client may use: those that it was given, and a few that it has learned of. */
#pragma once

#include "base/address.h"

struct server_entry {
	struct address_text address;
	bool is_related; /* these two are client/failover.h's */
	bool is_known_unrelated;
};

struct server_list {
	struct server_entry *entries; /* the listed, then the replicas, and then the learned */
	size_t listed;
	size_t replicas;
	size_t count;
	size_t turn;
	unsigned seed; /* for rand_r(), so that no two clients choose alike */
};

/* `servers` has commas between its addresses. Fails only for want of memory. */
bool server_list_init(struct server_list *list, const char *servers);
void server_list_clear(struct server_list *list);

/* Each node in turn. */
struct address_text server_list_next(struct server_list *list);
/* The node at this place, from which the turns then go on. */
struct address_text server_list_choose(struct server_list *list, size_t place);
/* The place of the node that was taken last. */
static inline size_t server_list_current(const struct server_list *list)
{
	return list->turn - 1;
}
/* `count` if it is not in the list. */
size_t server_list_find(const struct server_list *list, const char *address);
/* How many listed nodes come before the one that was taken last. */
size_t server_list_preferred(const struct server_list *list);

/* Takes addresses from a node's status; loopback ones only if the node was reached on loopback. */
void server_list_learn(struct server_list *list, const char *status, bool is_on_loopback);
/* The same for the other replicas of the present node, with commas. It forgets the learned. */
void server_list_set_replicas(struct server_list *list, const char *addresses, bool is_on_loopback);
/* Drops the learned addresses. */
void server_list_forget(struct server_list *list);

/* A random pause before the next attempt, longer after many have failed. */
int server_list_pause_ms(struct server_list *list, unsigned failed_attempts);
/* A random number below the limit. */
size_t server_list_random(struct server_list *list, size_t limit);
