/*
 * Tells a dependent how wrong its copies have been, so that it can meter its fidelity loss.
 *
 * A dependent's copy is wrong while its update waits here or is on the way. It cannot tell by how
 * much, since it never sees the values that came and went meanwhile. So the provider picks a few
 * instants of that time at random, and sends the error at each with the next heartbeat, weighted by
 * the time that it stands for. A relay passes samples on with its own error added. No clock is
 * compared, and nothing is assumed about how values move.
 *
 * The choice is a weighted sample without replacement: each period of time gets a random rank,
 * lower the longer it is, and the lowest ranks are kept.
 */
#pragma once

#include "core/forwarding/feed.h"
#include "core/value/difference.h"

void sampler_init(struct dependent *dependent);
void sampler_clear(struct dependent *dependent);

/* Call when the trunk's gauge has had an answer. */
void sampler_renew_transit(struct dependent *dependent);

/* The wait for an item's first value is no loss. */
static inline bool feed_has_copy(const struct feed *feed)
{
	return feed->told.is_started && feed->told.value.kind != VALUE_ABSENT;
}

/* The slow paths of the two functions below. */
void sampler_pick_update(struct feed *feed);
void sampler_revise(const struct feed *feed);

/* The item's value is about to be sent. */
static inline void sampler_note_update(struct feed *feed)
{
	struct sampler *sampler = &feed->dependent->sampler;
	nanos now = feed->item->node->now;

	if (now >= feed->sampled.former_until) {
		feed->sampled.former = difference_term(&feed->told.value);
		feed->sampled.former_until = now + sampler->transit;
	}
	sampler->skip -= sampler->transit_seconds;
	if (sampler->skip < 0)
		sampler_pick_update(feed);
}

/* The item's value may have changed. */
static inline void sampler_note_change(const struct feed *feed)
{
	if (feed->item->node->now < feed->sampled.until)
		sampler_revise(feed);
}

/* The feed has begun to wait, or its item has changed while it waits. */
void sampler_note_wait(struct feed *feed);
void sampler_end_wait(struct feed *feed);

/* A policy's spool has kept an update for so long. That counts as a longer link. */
void sampler_note_spooling(struct dependent *dependent, nanos waited);

/* Takes an error sample of this node's own copy, and adds the dependent's error to it. */
void sampler_pass_on(struct feed *feed, const struct error_sample *sample);

/* Sends what was picked since the last heartbeat. */
void sampler_send(struct dependent *dependent);
