/* The life of a connection between two nodes. */
#pragma once

#include "core/state/node_state.h"

struct link {
	struct node *node;
	void *transport;
	nanos heard_at;
	bool is_paused;              /* the transport has a backlog, so updates wait */
	struct dependent *dependent; /* if the other end may draw on this one */
	void (*free_dependent)(struct dependent *dependent);
	void *peer; /* the node kind's record of the other end, if it keeps one */
	TAILQ_ENTRY(link) entry;
};

struct link *link_connect(struct node *node, const char *address, void *peer);
void link_send(struct link *link, const struct message *message);

/* Does not call peer_lost(). */
void link_close(struct link *link);
void link_close_all(struct node *node);

/* Closes it, and calls peer_lost() as if the transport had failed. */
void link_fail(struct link *link, const char *cause);
void link_close_silent(struct node *node);

/* A node that was not listening for a while cannot hold that time against its peers. */
void link_excuse_silence(struct node *node, nanos duration);
