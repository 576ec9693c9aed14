/* The nodes that a client may use: those that it was given, and a few that it has learned of. */
#pragma once

#include "base/address.h"

struct server_list {
	struct address_text *entries; /* the listed come first */
	size_t listed;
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
/* How many listed nodes come before the one that was taken last. */
size_t server_list_preferred(const struct server_list *list);

/* Takes addresses from a node's status; loopback ones only if the node was reached on loopback. */
void server_list_learn(struct server_list *list, const char *status, bool is_on_loopback);
/* Drops the learned addresses. */
void server_list_forget(struct server_list *list);

/* A random pause before the next attempt, longer after many have failed. */
int server_list_pause_ms(struct server_list *list, unsigned failed_attempts);
/* A random number below the limit. */
size_t server_list_random(struct server_list *list, size_t limit);
