/* One client in a conversation. */
#pragma once

#include "tests/conversation/dialect.h"
#include "tests/conversation/sandbox.h"

struct talker {
	const struct dialect *dialect;
	struct endpoint endpoint; /* append to its `unsent` to say something */
	struct deliveries deliveries;
	size_t first_piece; /* if not 0, the next send takes no more than this */
	bool is_stalled;    /* it reads nothing for now */
	bool is_garbled;    /* it has sent junk, which may have asked for anything */
	bool is_customer;   /* so it must never get GRAMMAR_SECRET_DIGITS */
	bool has_ended;

	/* Private. */
	void *reader;
	GString *input;
};

/* Connects, and queues the dialect's opening. */
struct talker *talker_new(const struct dialect *dialect, const struct local_node *node,
                          struct script *script);
void talker_free(struct talker *talker);

/* Sends, reads and checks what it can. Returns whether any bytes moved. */
bool talker_turn(struct talker *talker);
