/*
 * The values of some channels, each within its tolerance, for a client that asks once. A repository
 * may first have to hear of a pattern's matches, and then to fetch each. The values are not all of
 * one instant.
 */
#pragma once

#include "core/clients/subscriber.h"

struct readout;

/* The readout fails if it needs more than `limit` subscriptions. `allowance` may be NULL. */
struct readout *readout_new(struct node *node, struct allowance *allowance, size_t limit);
void readout_free(struct readout *readout);

/* Call before readout_advance(). The text must last until that has finished. */
void readout_ask(struct readout *readout, enum channel_kind kind, struct span text);

enum readout_step {
	READOUT_GOES_ON,
	READOUT_WAITS, /* for other nodes or for jobs, so try again a little later */
	READOUT_DONE,
	READOUT_FAILED,
};

/* Does one step, and charges for it. Without `may_wait`, what is still unknown is NaN. */
enum readout_step readout_advance(struct readout *readout, bool may_wait, GError **error);

typedef void readout_reader(void *context, struct span item, const struct value *value);

/*
 * After READOUT_DONE, passes the next item in order of name to `read`, or returns false. Each item
 * comes once, however many channels have it. A pattern that may lack matches comes too, as NaN, so
 * that a total over its matches is not taken for complete.
 */
bool readout_take(struct readout *readout, readout_reader *read, void *context);
