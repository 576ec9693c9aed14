/* What one node accepts. Going past one of these brings a refusal that names the limit. */
#pragma once

#include "base/nanos.h"

enum {
	MAX_ITEMS = 4000000,
	MAX_SUBSCRIPTIONS = 16000000,
	MAX_CHANNELS_PER_SUBSCRIBER = 1000000,
	MAX_PATTERNS = 10000,
	MAX_REPOSITORIES = 10000,
	MAX_DEGREE = 10000,
	MAX_SOURCES = 1000,  /* retired ones included */
	MAX_PREFIXES = 1000, /* of one source */
	MAX_REPLICAS = 7,    /* of one source, its leader included */
	MAX_RELAYS = 4,      /* of one tunnel */
	MAX_LANES = 65536,   /* on one trunk */

	/* Past these two, a repository whose link to the source has broken joins afresh. */
	MAX_BREAK_IN_STALE_AFTERS = 30,
	MAX_MESSAGES_IN_A_BREAK = 10000,
};

/* How far ahead of the source's clock a value's own time may be. */
#define MAX_TIME_AHEAD (60 * SECOND)
