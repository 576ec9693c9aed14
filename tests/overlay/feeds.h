/* Publishers that write at random, die, fall silent and come back, checked against the oracle. */
#pragma once

#include "tests/overlay/oracle.h"
#include "tests/overlay/play.h"

struct feeds;

struct feeds *feeds_new(struct overlay *overlay, struct coverage *coverage);
/* Also checks that the nodes let go of everything that is deleted, and so ends every client. */
void feeds_free(struct feeds *feeds);

/* Call these just after a source has started, and just before it is killed. */
void feeds_meet_source(struct feeds *feeds);
void feeds_lose_source(struct feeds *feeds);

void feeds_make_move(struct feeds *feeds);

/* Lets the oracle go ahead of the source, to a time that is no later than the deadline. */
void feeds_foresee(struct feeds *feeds, nanos time);
/* Call after time has passed, and by the deadline. It pings, and checks the source. */
void feeds_catch_up(struct feeds *feeds);
nanos feeds_deadline(const struct feeds *feeds);

/* No pattern at any node may still match an item that has been deleted since before `time`. */
void feeds_check_patterns(struct feeds *feeds, nanos time);
