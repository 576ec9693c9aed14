/* What a repository tells the source about itself: its needs, and its load. */
#pragma once

#include "repository/copy.h"

/*
 * Tells the source what the repository's own clients need of the item. While the link has a
 * backlog the copy waits in a queue instead, so that only its latest need is sent.
 */
void report_need(struct copy *copy);
/* Takes the copy out of that queue, if it is in it. */
void report_cancel(struct copy *copy);
/* Reports again, in slices, each need for which the source has named no provider. */
void report_unmet_needs(struct repository *repository);

nanos reports_deadline(const struct repository *repository);
/* Sends the queued reports for which the link has room. */
void reports_send(struct repository *repository);

/* Does nothing if the last such report was recent. */
void report_load(struct repository *repository);
/* A hook in struct membership_kind. */
void report_overload(struct membership *membership, nanos lag);
