/* What a node needs of whatever drives it. */
#pragma once

#include "core/protocol/message.h"

struct node;

/* One end of a connection between two nodes. The node owns it. */
struct link;

struct send_result {
	size_t size;  /* in bytes; or 0 on a simulated network in which bytes cost nothing */
	bool is_full; /* the node is to hold back until link_resume() */
};

/*
 * A `transport` is the host's own handle for a link. These are called from within the node, and
 * must not call back into it.
 */
struct node_host {
	void *context;
	/*
	 * Starts to connect. Sends may follow at once. Failure comes later, by link_break(). A
	 * source never connects.
	 */
	void *(*connect)(void *context, struct link *link, const char *address);
	/* Always takes the message. */
	struct send_result (*send)(void *transport, const struct message *message);
	/* The node is done with the link, which is gone. What was sent should still be written. */
	void (*close)(void *transport);
	/* A line for the operator. May be NULL. */
	void (*log)(void *context, const char *text);
	/*
	 * The link will soon have room again, and whoever is sending the node values may be
	 * made to wait for that, so that none is skipped. May be NULL.
	 */
	void (*hold_input)(void *transport, bool holds);
	/* Whether the connection has been accepted. May be NULL if connecting takes no time. */
	bool (*is_connected)(void *transport);
	size_t packet_header_size;
	/* As close(), but what was sent is discarded, and the other end sees a reset. */
	void (*reset)(void *transport);
	/* The transport belongs to another link from now on. */
	void (*hand_over)(void *transport, struct link *link);
};

/* Another node has connected, and has the right to join. */
struct link *link_accept(struct node *node, void *transport);

enum link_break {
	LINK_CLOSED, /* by the other end, as happens when its process ends */
	LINK_RESET,  /* or failed in any other way, which says nothing about the other node */
	LINK_SILENT, /* found by the node itself, never by the host */
};

/* The transport has failed, and the host frees it. The host must not use the link again. */
void link_break(struct link *link, enum link_break how, const char *cause);
/* Ends the link for good, as when what has come over it cannot be trusted. Calls close(). */
void link_fail(struct link *link, const char *cause);

/* Bytes have come, whether or not they make a whole message. The size includes their headers. */
void link_note_input(struct link *link, size_t size);
