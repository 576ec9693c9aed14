/*
 * Measures one direction of a link. The sender puts marks among its messages, and the other node
 * answers each with the time at which it took it. The clocks need not agree: a queue shows as a
 * mark that took longer than the quickest of late, whether it waited in a kernel, in a router or
 * for the other node's CPU. While there is a queue, the marks arrive at the rate of the bottleneck.
 */
#pragma once

#include "core/protocol/message.h"

/* A place in what a link has sent. */
struct mark {
	uint64_t bytes;            /* that the link had sent until then */
	uint64_t node_bytes;       /* and all of the node's links together */
	uint64_t acknowledgements; /* bytes of TCP's own packets, unseen by the other node */
	uint64_t unanswered;       /* bytes of the link, when the mark was sent */
	struct link_answer known;  /* the latest answer then */
	nanos sent_at;
	nanos longest_pause; /* between packets, since the mark before */

	bool was_limited; /* in that time, something had to wait for this link */

	struct link_answer answer;
	nanos queueing; /* how much longer it took than the quickest */
};

/* Whether little that the link had sent was still on its way. */
static inline bool mark_was_alone(const struct mark *mark)
{
	const uint64_t few_bytes = 1024;

	return mark->unanswered <= few_bytes;
}

/* The least measurement of the last few seconds, or of the last two if those are older. */
struct recent_minimum {
	nanos current;
	nanos former;
	nanos turns_at; /* 0 before the first measurement */
};

/* All zeros is a link that has sent nothing. */
struct gauge {
	GQueue unanswered;
	struct mark answered;    /* the latest */
	struct mark queue_start; /* since which the path has never been idle */
	nanos latest_round_trip;
	struct recent_minimum round_trip;
	struct recent_minimum outward; /* these two include the difference between the clocks */
	struct recent_minimum homeward;
};

/* What got through while there was a queue. */
struct throughput {
	double rate;      /* of this link, in bytes a second */
	double node_rate; /* of all the node's links, if they all go through that queue */
	nanos since;
	bool is_draining;
};

void gauge_clear(struct gauge *gauge);

void gauge_add_mark(struct gauge *gauge, const struct mark *mark);
/* Takes the answer to the oldest mark, of which there must be one. */
void gauge_take_answer(struct gauge *gauge, const struct link_answer *answer, nanos now);
/*
 * Once a queue has lasted long enough to show the path's rate, gives that, returns true, and starts
 * the next measurement.
 */
bool gauge_take_throughput(struct gauge *gauge, uint64_t fewest_bytes,
                           struct throughput *throughput);

/* In bytes a second, what arrived while the latest mark was on its way. */
double gauge_delivery_rate(const struct gauge *gauge);

/* When the oldest unanswered mark was sent, or NEVER. */
static inline nanos gauge_waiting_since(const struct gauge *gauge)
{
	const GList *oldest = gauge->unanswered.head;

	return oldest ? ((const struct mark *)oldest->data)->sent_at : NEVER;
}

static inline bool gauge_has_answer(const struct gauge *gauge)
{
	return gauge->round_trip.turns_at != 0;
}

/* The shortest recent round trip; 0 before the first answer. */
static inline nanos gauge_round_trip(const struct gauge *gauge)
{
	return MIN(gauge->round_trip.current, gauge->round_trip.former);
}

/*
 * The other node's clock. There must have been an answer. Its way back is taken to be half of the
 * round trip, but at most `longest_way`, so the result is never ahead by more than that.
 */
static inline nanos gauge_other_clock(const struct gauge *gauge, nanos now, nanos longest_way)
{
	return now - MIN(gauge->homeward.current, gauge->homeward.former) +
	       MIN(gauge_round_trip(gauge) / 2, longest_way);
}

/* How long the latest mark took to arrive, assuming that an idle path is as long each way. */
static inline nanos gauge_transit(const struct gauge *gauge)
{
	nanos outward = MIN(gauge->outward.current, gauge->outward.former);
	nanos homeward = MIN(gauge->homeward.current, gauge->homeward.former);

	return MAX(outward + homeward, 0) / 2 + gauge->answered.queueing;
}
