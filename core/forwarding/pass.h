/* A pass over all the feeds of a dependent, which may have millions. It runs in slices. */
#pragma once

#include "core/state/work.h"

#include <glib.h>

struct dependent;
struct feed;

struct pass_kind {
	/* May end the feed. */
	void (*visit)(struct feed *feed);
	size_t work;                                 /* of a visit */
	void (*finish)(struct dependent *dependent); /* may free it, or be NULL */
};

/* All zeros is idle. */
struct pass {
	struct job job;
	const struct pass_kind *kind;
	struct dependent *dependent;
	guint next_slot;
};

/* A pass that is under way starts again from the first feed. */
void pass_start(struct pass *pass, const struct pass_kind *kind, struct dependent *dependent);
