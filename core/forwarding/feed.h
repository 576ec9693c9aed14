/* One item on its way to one dependent: what that has asked for, has been told, and is owed. */
#pragma once

#include "common/heap.h"
#include "common/prefetch.h"
#include "core/forwarding/pass.h"
#include "core/link/link.h"
#include "core/state/item.h"
#include "core/value/tuple.h"

/* As core/forwarding/sampler.h keeps it. */
struct sampler {
	double skip;   /* the seconds to pass over before the next pick */
	nanos transit; /* that an update takes to reach the dependent */
	double transit_seconds;
	nanos spooling; /* the part of that which it spends in a policy's spool */
	GArray *picks;
	double threshold;    /* only ranks below it are picked */
	uint64_t link_bytes; /* that had been sent when the round began */
};

/* The earliest times that were found among a dependent's waiting feeds, or NEVER. */
struct waits {
	nanos oldest;
	nanos untold; /* when the oldest news arose, among feeds not doubted */
};

/* A repository that draws on this node. */
struct dependent {
	struct link *link;
	GPtrArray *slots; /* its feeds, and NULL where it has dropped one */
	unsigned feed_count;
	bool is_admitted;              /* it has feeds, and counts toward the degree */
	TAILQ_ENTRY(dependent) parked; /* while it has feeds and is not admitted */

	struct heap queue;           /* its feeds that wait */
	struct heap first_values;    /* feeds that wait to send their first value */
	struct heap_entry heartbeat; /* in the sender's heap */
	nanos heartbeat_from; /* the next may go this early, in a packet that is going anyway */
	struct waits waits;   /* as last found; none that waits now is earlier */

	/* A queue that is too long to look through for each heartbeat is scanned between them. */
	struct pass scan;
	struct waits scanned;  /* so far */
	uint64_t doubts_until; /* the count of bytes sent at which the scan must stop doubting */
	bool has_just_scanned;

	struct pass start_or_end; /* of its feeds, when it is admitted or its link closes */
	struct pass catch_up;     /* after a break */
	uint32_t mends;           /* of its link */
	nanos mended_at;
	bool doubts_all; /* catching up doubts every feed */

	struct sampler sampler;
	void *tagging_state; /* see core/state/tagger.h */
};

/* What the dependent last asked for. */
struct feed_request {
	uint64_t number;
	fixed radius;
	uint64_t floor;
	struct terms terms;
};

/* What the dependent has been told. */
struct feed_promise {
	bool is_started;
	bool is_confirmed; /* it was told that its latest request is met */
	bool is_doubted;   /* it was told that its update is late, and has no bound */
	bool is_lost;      /* some of this never arrived, as the link broke */
	bool is_settled;   /* it has all that it asked for, and none of that is doubted or lost */
	uint32_t mends;    /* the dependent's count of them at the time */
	uint64_t request;
	fixed bound;
	uint64_t sequence;
	struct value value;
};

/* How the feed waits for its turn. */
struct feed_wait {
	struct heap *heap; /* one of its dependent's two, or the sender's top-ups; or NULL */
	struct heap_entry entry;
	uint64_t ticket; /* among equal ranks, the lower goes first */
	nanos since;
	nanos lag;      /* how late its news already was at `since` */
	nanos sent_at;  /* of the last value */
	nanos slowness; /* how long a value that is sent usually stays good */
	void *spooled;  /* what the policy's spool keeps for it, or NULL */
};

/* What the sampler keeps of a feed. */
struct feed_sampling {
	nanos until; /* the last instant that has been picked */
	fixed error; /* of the dependent's value while the feed waits; else 0 */
	nanos since;
	/* The dependent's copy while the oldest update is on its way, and when that arrives. */
	fixed former;
	nanos former_until;
};

struct feed {
	struct item *item;
	struct dependent *dependent;
	struct feed *next;     /* of the item; or NULL */
	struct feed *previous; /* the first has the last here */
	uint64_t slot;
	struct feed_request asked;
	struct feed_promise told;
	struct feed_wait wait;
	struct feed_sampling sampled;
};

G_ALWAYS_INLINE static inline void feed_prefetch(const struct feed *feed)
{
	prefetch_bytes(feed, sizeof(*feed));
}

static inline void waits_note(struct waits *waits, const struct feed *feed)
{
	waits->oldest = MIN(waits->oldest, feed->wait.since);
	if (feed->told.is_started && !feed->told.is_doubted)
		waits->untold = MIN(waits->untold, feed->wait.since - feed->wait.lag);
}

enum debt {
	OWES_NOTHING,
	OWES_VOUCH, /* a new bound for the copy that the dependent has */
	OWES_VALUE,
};

static inline const struct policy *feed_policy(const struct feed *feed)
{
	return &feed->item->membership->policy;
}

struct feed *feed_new(struct dependent *dependent, struct item *item, const struct want *want);
/* The feed must not be waiting. */
void feed_free(struct feed *feed);

/* Records a request, which may tighten the node's own need. */
void feed_ask(struct feed *feed, const struct want *want);

bool feed_tuple_is_safe(const struct feed *feed, fixed bound);

/* A dependent is safe while every value the source might have is one it tolerates. */
static inline bool feed_is_safe(const struct feed *feed, fixed bound, struct interval possible)
{
	const struct value *copy = &feed->told.value;

	if (G_UNLIKELY(copy->kind == VALUE_TUPLE))
		return feed_tuple_is_safe(feed, bound);
	return interval_contains(interval_tolerated(copy, bound), possible);
}

/*
 * Whether the item has a new reading, and nothing else has changed since the dependent was last
 * told. That is nearly always so. The feed then owes a value if it is not safe, and otherwise
 * nothing.
 */
static inline bool feed_is_steady(const struct feed *feed)
{
	const struct feed_promise *told = &feed->told;
	const struct item *item = feed->item;

	return told->is_settled && told->mends == feed->dependent->mends &&
	       item->bound <= told->bound && told->sequence != item->reading.sequence &&
	       !feed->wait.heap && !item->replay && !feed_policy(feed)->needs_value &&
	       !feed_policy(feed)->spool;
}

/* Whether the dependent's copy is too old to be of use to it, and the node's is not. */
static inline bool feed_lacks_floor(const struct feed *feed)
{
	return feed->told.sequence < feed->asked.floor &&
	       feed->asked.floor <= feed->item->reading.sequence;
}

/* Whether the dependent must get a value that the node has, if the source's is in `possible`. */
bool feed_needs_value(const struct feed *feed, struct interval possible);
enum debt feed_debt(const struct feed *feed);

/* A stream's dependent is owed each reading, and so may be owed more once it has been paid. */
static inline bool feed_is_replaying(const struct feed *feed)
{
	return feed->item->replay && feed->item->bound != UNBOUNDED &&
	       feed->told.sequence < feed->item->reading.sequence;
}

/* Writes the message that pays the debt, and counts the dependent as having it. */
void feed_compose(struct feed *feed, enum debt debt, struct message *message);
/* Sends that message. `lag` is how long its news has waited, here and upstream. */
void feed_pay(struct feed *feed, enum debt debt, nanos lag);

/* The dependent has been told that nothing vouches for its value. */
static inline void feed_note_doubt(struct feed *feed)
{
	feed->told.is_doubted = true;
	feed->told.is_settled = false;
	feed->told.bound = UNBOUNDED;
}

/* How far the dependent's copy is from the node's value; INFINITY if that cannot be measured. */
double feed_error(const struct feed *feed);

/* How long the item's present news has been on its way. */
static inline nanos item_news_lag(const struct item *item)
{
	return item->bound == UNBOUNDED ? item->node->now - item->unbounded_since : item->lag;
}
