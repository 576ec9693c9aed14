/* What nodes say to each other. A link carries messages in order, or breaks. */
#pragma once

#include "core/protocol/terms.h"
#include "core/value/name.h"
#include "core/value/reading.h"

/* Names a node for one stay in the overlay. A repository that joins again gets a new one. */
typedef uint64_t member_id;

enum { MEMBER_NONE, MEMBER_SOURCE };

/* Names a process in all overlays. An address cannot, as two sites may use the same private one. */
typedef uint64_t node_id;

/* Each kind has the member of struct message that is named after it, unless it has no fields. */
enum message_kind {
	/* Framing, by which a trunk carries several links. */
	MESSAGE_GREETING, /* the first each way */
	MESSAGE_SELECT,   /* the messages that follow belong to this lane; at first, to lane 0 */
	MESSAGE_OPEN,
	MESSAGE_CLOSE,

	/* Between neighbours. Each claim follows its prefixes and standbys; then comes the end. */
	MESSAGE_MEET,
	MESSAGE_PREFIX,
	MESSAGE_STANDBY,
	MESSAGE_CLAIM,
	MESSAGE_CLAIMS_END,

	/* Along a tunnel. */
	MESSAGE_TUNNEL,
	MESSAGE_CARRY,

	/* From a repository to the source. */
	MESSAGE_JOIN,
	MESSAGE_DELAY,
	MESSAGE_NEED,
	MESSAGE_SETTLED,
	MESSAGE_RESYNC,
	MESSAGE_WATCH,
	MESSAGE_UNWATCH,
	MESSAGE_LOAD,
	MESSAGE_OVERLOAD,
	MESSAGE_LEAVE,
	MESSAGE_PLAN_PART,
	MESSAGE_PLAN_REQUEST,
	MESSAGE_KEPT, /* to a new leader: where it gets an item, as a struct assign */
	MESSAGE_ALL_KEPT,

	/* From the source to a repository. */
	MESSAGE_WELCOME,
	MESSAGE_WELCOME_BACK,
	MESSAGE_REFUSE,
	MESSAGE_PROBE,
	MESSAGE_PLACED,
	MESSAGE_ASSIGN,
	MESSAGE_MATCH,
	MESSAGE_ALL_MATCHED, /* a watch has had the items that were there before it */
	MESSAGE_PLAN_INPUT,
	MESSAGE_SHORTAGE,
	MESSAGE_DISMISS, /* which a provider passes on to its dependents */

	/* Writes that are passed on: three kinds that go to the owner, and two that come back. */
	MESSAGE_OPEN_STREAM,
	MESSAGE_REQUESTS,
	MESSAGE_CLOSE_STREAM,
	MESSAGE_REPLIES,
	MESSAGE_STOPPED, /* the owner has done nothing that it has not answered, and never will */
	MESSAGE_STOP_HEARD, /* the answer to that, which shows that every reply has arrived */

	/* Between a standby and its leader. A MESSAGE_REFUSE may take the place of the second. */
	MESSAGE_ENLIST,
	MESSAGE_ENLISTED,
	MESSAGE_LOG,
	MESSAGE_CONFIRM,

	/* From a dependent to a provider, which may be the source. */
	MESSAGE_HELLO,
	MESSAGE_WANT,
	MESSAGE_DROP,
	MESSAGE_PING,

	/* Either way: the sender asks when the other node took all that came before. */
	MESSAGE_MARK,
	MESSAGE_ANSWER,
	MESSAGE_RECEIPT, /* lets the other node forget what it has kept for a break */

	/* From a provider to a dependent. */
	MESSAGE_PONG,
	MESSAGE_HEARTBEAT,
	MESSAGE_ERROR_SAMPLE,
	MESSAGE_UPDATE,
	MESSAGE_VOUCH, /* an `update` with no reading, about the one that the dependent has */

	MESSAGE_KINDS
};

struct greeting {
	node_id node;
	bool is_apart;
	struct span name; /* only to be shown in its status */
};

/* See federation/claim.h. */
struct claim_message {
	struct span name;
	struct span address;
	node_id node;
	uint64_t lineage;
	uint64_t version;
	nanos stale_after;
	uint64_t distance;
	uint64_t epoch;
};

struct tunnel_request {
	node_id target;
	uint64_t relays; /* that it has passed */
};

/* The membership that a repository asks to go on with, after a break. All zeros for none. */
struct former_membership {
	member_id identity;
	uint64_t epoch;
	uint64_t attempt; /* rises with each try */
	uint64_t taken;   /* of the source's messages, as core/link/send_log.h counts them */
	nanos vouched_at; /* by its own clock: all that it was owed until then has arrived */
};

struct join {
	struct span name;
	struct span address;
	uint64_t degree;
	nanos send_cost;
	nanos stale_after;
	struct former_membership former;
};

/* The answer to a probe, or news that a provider is lost. */
struct delay {
	member_id member;
	nanos one_way; /* NEVER if the member is out of reach */
	bool has_dialled;
};

struct need {
	struct span item;
	fixed radius;      /* what the repository's own clients need, or UNBOUNDED for nothing */
	bool is_for_parts; /* of expressions, and for no client */
};

/* The repository no longer uses any provider from before that assignment. */
struct settled {
	struct span item;
	uint64_t assignment;
};

/* Under source-based tagging: the radius at which a repository keeps an item. */
struct resync {
	struct span item;
	fixed radius;      /* UNBOUNDED once it does not */
	uint64_t sequence; /* of its copy, if that may differ from the source's record */
	bool dependents_missed_tags;
};

/* How busy a node is. The counts run from its start. */
struct load {
	nanos send_cost;  /* the time that one update to one dependent takes */
	nanos lag;        /* how long its oldest waiting update has waited */
	uint64_t backlog; /* subscriptions and feeds that are due, and not yet written */
	uint64_t subscriptions;
	uint64_t nan_subscriptions; /* those that were last given NaN, for whatever reason */
	uint64_t updates_in;
	uint64_t updates_out; /* to dependents */
	uint64_t deliveries;  /* to clients */
	uint64_t filtered;    /* updates that a client or a dependent did not need */
	uint64_t bytes_in;    /* on its links to other nodes, with the headers of their packets */
	uint64_t bytes_out;
	/* The bytes a second that it can send, in all and on one link; 0 if not known. */
	uint64_t uplink;
	uint64_t slowest_link;
	float fidelity_loss; /* of its clients in the last minute, from 0 to 1 */
	uint64_t link_use; /* in percent: of its uplink or of its fullest link, whichever is more */
};

struct welcome {
	member_id identity;
	uint64_t epoch;
	bool source_tags; /* the overlay uses source-based tagging */
	/* The repository keeps what the last leader assigned, and is to tell this one of it. */
	bool keeps_place;
	/* 0 unless the source has replicas, whose epochs and sequences only rise. */
	uint64_t lineage;
};

struct welcome_back {
	uint64_t taken;  /* of the repository's messages */
	bool doubts_all; /* no feed of the source's is vouched for until it has had news */
};

/* Asks the repository to measure its delay to a member. */
struct probe {
	member_id member;
	struct span address;
	node_id node;
};

/* Tells the repository where to get an item. */
struct assign {
	struct span item;
	uint64_t number;
	member_id provider; /* MEMBER_NONE takes the item away */
	struct span address;
	struct terms terms;
	node_id node;
};

struct match {
	struct span item;
	struct span channel; /* of the watch that matches the item */
	uint64_t sequence;   /* the item's, so that a later absence is known for a deletion */
	bool is_first;       /* the item was there before the watch */
};

/* Starts a publisher's stream, changes its settings, or resumes it after a break. */
struct stream_opening {
	uint64_t stream;
	/* The rest is as in struct publisher_settings. */
	uint64_t key;
	uint64_t identity;
	uint64_t connection;
	bool has_mode;
	uint64_t mode;
	struct span token;
};

/* These two carry pieces of the records of publishing/record.h. */
struct stream_requests {
	uint64_t stream;
	uint64_t offset; /* of the piece, among all the stream's requests */
	struct span bytes;
};

struct stream_replies {
	uint64_t stream;
	struct span bytes;
};

/* One part of the expression that the next MESSAGE_PLAN_REQUEST is about. */
struct plan_part_message {
	node_id source;
	uint64_t term_key; /* a hash of it, if it is a term of the expression's sum; else 0 */
	float variance;    /* that it gives the result, compared with the other parts */
	float shared;      /* how much of its traffic to the node is for others, from 0 to 1 */
};

/* Asks where to combine the parts. With none, it withdraws the plan of that number. */
struct plan_request_message {
	uint64_t number;
	uint64_t key; /* a hash of the expression, or 0 if it is just the sum of its parts */
	float radius;
	float gain;       /* how much the result changes with the sum */
	bool is_source;   /* in any overlay */
	bool is_delegate; /* the node feeds the result to others */
};

/* One input of a query plan. The plan is complete once each part is in an input. */
struct plan_input {
	uint64_t number;
	uint64_t parts; /* bit i stands for part i */
	node_id node;   /* that combines them, if they are several */
	float delay;    /* in seconds, of one link that would cost as much as bringing them does */
};

struct enlist {
	struct span address;
	uint64_t identity;
	uint64_t secret; /* these two are as the standby read them in etcd */
	uint64_t epoch;
	bool has_store;
	bool is_warm; /* it has all that was acknowledged in that epoch */
};

/* A place in a leader's log. Each segment of changes adds one to the position. */
struct log_place {
	uint64_t epoch;
	uint64_t position;
};

enum log_cue {
	CUE_NONE,
	CUE_MORE,     /* the segment goes on in the next message */
	CUE_SETTINGS, /* the first segment has the leader's settings, and no entries */
	CUE_TOPOLOGY, /* the segment is a topology: see source/succession.h */
	CUE_ITEMS_SENT,
	CUE_CAUGHT_UP,
	CUE_TAKE_OVER,
};

/* A segment of source/standby/log.h, or a part of one. An empty one serves as a heartbeat. */
struct log_part {
	struct span bytes;
	uint64_t cue;
	uint64_t position;
	uint64_t settled; /* the position that all other standbys on the roster have */
	nanos clock;
	nanos vouched_at; /* by the standby's clock: the sender was the leader then */
	nanos since_1970;
	bool is_listed; /* the standby is on the roster */
};

struct confirmation {
	/* Of the latest segment that is safe in the standby's store. 0 until it has caught up. */
	uint64_t position;
	nanos echo; /* that segment's clock */
	nanos clock;
	uint64_t taken; /* bytes of segments */
	bool has_items; /* it has dealt with CUE_ITEMS_SENT */
};

struct hello {
	uint64_t epoch;
	member_id provider; /* the one that the dependent expects at this address */
	nanos stale_after;
};

/* Starts a feed, or changes it. */
struct want {
	struct span item;
	uint64_t slot; /* the dependent's number for the feed: one that it dropped, or the next */
	uint64_t request; /* rises with each want */
	fixed radius;
	struct terms terms;
	uint64_t sequence; /* of the dependent's copy */
	uint64_t floor;    /* the oldest sequence that is of use to it */
};

struct update {
	uint64_t slot;
	struct span item; /* for those who watch the sender; it is not encoded */
	uint64_t request; /* of the latest want that the provider has seen */
	fixed bound;
	nanos lag; /* its waits so far; or, if the bound is UNBOUNDED, how long that has been so */
	fixed tag; /* under source-based tagging, feeds of a smaller radius get the update */
	struct reading reading;
};

struct link_answer {
	nanos clock;       /* of the node that took the mark */
	uint64_t received; /* bytes until then, with the headers of the packets that they came in */
};

struct heartbeat {
	bool is_mark;         /* it is answered as a MESSAGE_MARK is */
	nanos clock;          /* the dependent's own, when the heartbeat was sent */
	nanos lag;            /* of the oldest waiting update, leaving out feeds that are doubted */
	nanos link_lag;       /* the longest wait of all, or 0 if the provider is the bottleneck */
	uint64_t other_lanes; /* a bit for each other lane that it applies to */
};

/*
 * At one instant, the source's value was `error` from the dependent's. The copies that `baseline`
 * would put outside their tolerances are counted by other samples. See core/value/difference.h.
 */
struct error_sample {
	uint64_t slot;
	fixed error;
	fixed baseline;
	float seconds; /* that it stands for */
};

/* The spans are borrowed. */
struct message {
	enum message_kind kind;
	union {
		struct greeting greeting;
		struct {
			uint64_t lane;
		} select;
		struct {
			struct span overlay;
			node_id expected; /* at the other end, or 0 for any */
		} open;
		struct {
			struct span source;  /* that must answer; empty for any node */
			node_id expected;    /* that answered at this address before, or 0 */
			struct span address; /* of the caller, if it has come by a tunnel */
		} meet;
		struct {
			struct span text;
		} prefix;
		struct {
			struct span address;
		} standby;
		struct claim_message claim;
		struct {
			bool knows_owners;
		} claims_end;
		struct tunnel_request tunnel;
		struct {
			struct span bytes;
			bool is_routine;
		} carry;
		struct join join;
		struct delay delay;
		struct need need;
		struct settled settled;
		struct resync resync;
		struct {
			struct span channel; /* PATTERN@TOLERANCE */
			uint64_t number;     /* tells a watch from earlier ones of its channel */
		} watch, unwatch, all_matched;
		struct load load;
		struct {
			nanos lag; /* how far behind it is, for its own lack of capacity */
		} overload;
		struct welcome welcome;
		struct welcome_back welcome_back;
		struct {
			uint64_t taken; /* of the other node's messages */
		} receipt;
		struct {
			struct span reason;
		} refuse;
		struct probe probe;
		struct assign assign, kept;
		struct match match;
		struct plan_part_message plan_part;
		struct plan_request_message plan_request;
		struct plan_input plan_input;
		struct {
			bool is_short; /* false asks for the needs that were refused meanwhile */
		} shortage;
		struct {
			member_id member; /* the source has given it up */
		} dismiss;
		struct stream_opening open_stream;
		struct stream_requests requests;
		struct {
			uint64_t stream;
			nanos silence; /* since the publisher was last known to be there */
		} close_stream;
		struct stream_replies replies;
		struct enlist enlist;
		struct log_place enlisted; /* as much of the last leader's log as this one has */
		struct log_part log;
		struct confirmation confirm;
		struct hello hello;
		struct want want;
		struct {
			uint64_t slot;
		} drop;
		struct {
			nanos clock; /* the sender's own, which a pong echoes */
		} ping, pong;
		struct link_answer answer;
		struct update update;
		struct heartbeat heartbeat;
		struct error_sample error_sample;
	};
};

static inline bool message_is_framing(const struct message *message)
{
	return message->kind <= MESSAGE_CLOSE;
}

static inline bool message_is_publishing(const struct message *message)
{
	return message->kind >= MESSAGE_OPEN_STREAM && message->kind <= MESSAGE_STOP_HEARD;
}

/* Whether the message is news of an item, and so has an `update`. */
static inline bool message_is_news(const struct message *message)
{
	return message->kind >= MESSAGE_UPDATE;
}

/* Whether the message asks for a MESSAGE_ANSWER. */
static inline bool message_is_mark(const struct message *message)
{
	return message->kind == MESSAGE_MARK ||
	       (message->kind == MESSAGE_HEARTBEAT && message->heartbeat.is_mark);
}

/* Whether the message is of a kind that is sent even when nothing changes. */
static inline bool message_is_routine(const struct message *message)
{
	enum message_kind kind = message->kind;

	return kind == MESSAGE_HEARTBEAT || kind == MESSAGE_MARK || kind == MESSAGE_ANSWER ||
	       kind == MESSAGE_RECEIPT || kind == MESSAGE_LOAD || kind == MESSAGE_ERROR_SAMPLE ||
	       kind == MESSAGE_SELECT || (kind == MESSAGE_CARRY && message->carry.is_routine);
}

/* The tuple that an update carries, or NULL. */
static inline const struct tuple *message_tuple(const struct message *message)
{
	const struct value *value = &message->update.reading.value;

	return message->kind == MESSAGE_UPDATE && value->kind == VALUE_TUPLE ? value->tuple : NULL;
}

/* The bytes that message_copy() needs, for the message and its texts. */
size_t message_copy_size(const struct message *message);
/* Makes a copy that borrows nothing, in memory that is aligned as malloc() does. */
struct message *message_copy(void *memory, const struct message *message);

/* The caller frees it with g_free(). */
static inline struct message *message_duplicate(const struct message *message)
{
	return message_copy(g_malloc(message_copy_size(message)), message);
}
