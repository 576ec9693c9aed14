/* What a node needs of whatever drives it. */
#pragma once

#include "core/protocol/message.h"

struct node;

/* One end of a connection between two nodes. The node owns it. */
struct trunk;

enum trunk_choice {
	TRUNK_DIRECT,
	TRUNK_ANY,   /* a tunnel will do */
	TRUNK_APART, /* on a trunk that no other link shares */
};

/* How to reach another node. */
struct contact {
	node_id node; /* 0 for whichever node has the address */
	const char *address;
	enum trunk_choice trunk;
	nanos longest_handshake;
	bool takes_any_node; /* `node` is only the one that is likely to answer */
};

struct send_result {
	size_t size;  /* in bytes; or 0 on a simulated network in which bytes cost nothing */
	bool is_full; /* the node is to wait until trunk_resume() */
};

/* In bytes. */
struct memory_use {
	size_t used;
	size_t in_pages; /* the same, with the rest of each page that is partly used */
	size_t limit;
};

/*
 * A `transport` is the host's own handle for a trunk. These are called from within the node, and
 * must not call back into it.
 */
struct node_host {
	void *context;
	/* Starts to connect. Sends may follow at once. A failure comes later, by trunk_break(). */
	void *(*connect)(void *context, struct trunk *trunk, const char *address);
	/* Always takes the message. */
	struct send_result (*send)(void *transport, const struct message *message);
	/* The node is done with the trunk, which is gone. What was sent should still be written. */
	void (*close)(void *transport);
	/* A line for the operator. May be NULL. */
	void (*log)(void *context, const char *text);
	/*
	 * The trunk will soon have room again. Until then the host may stop reading from whoever
	 * sends the node values, so that no value is skipped. May be NULL.
	 */
	void (*throttle_input)(void *transport, bool throttles);
	/* Whether the connection has been accepted. May be NULL if connecting takes no time. */
	bool (*is_connected)(void *transport);
	size_t packet_header_size;
	/* As close(), but what was sent is discarded, and the other end sees a reset. */
	void (*reset)(void *transport);
	node_id id; /* not 0, and different in each process */
	/*
	 * Called before each item or subscription is made, so it must be quick. NULL if memory has
	 * no limit.
	 */
	struct memory_use (*measure_memory)(void *context);
};

/* Another node has connected, and has the right to join. */
struct trunk *trunk_accept(struct node *node, void *transport);

enum link_break {
	LINK_CLOSED, /* by the other end, as happens when its process ends */
	LINK_RESET,  /* or failed in any other way, which says nothing about the other node */
	LINK_SILENT, /* found by the node itself, never by the host */
};

/* The transport has failed, and the host frees it. The host must not use the trunk again. */
void trunk_break(struct trunk *trunk, enum link_break how, const char *cause);
/* Ends its links for good, as when what has come over it cannot be trusted. Calls close(). */
void trunk_fail(struct trunk *trunk, const char *cause);

/* Bytes have come, whether or not they make a whole message. The size includes their headers. */
void trunk_note_input(struct trunk *trunk, size_t size);
