/*
 * The nearcast client library: follow numbers within a tolerance, and publish them.
 *
 * A client does its work, and calls its handlers, only while it is driven. There are three ways:
 * the blocking calls, nearcast_attach() for libevent, or nearcast_interest() for any other loop.
 *
 * When its node dies or goes silent, a client reports that, turns every value that it holds to
 * NaN, moves to another node and subscribes again. No value ever follows a newer one. A subscriber
 * moves back, with no loss, once a node that it was given earlier in its list is ready.
 *
 * The library never exits, aborts, prints or touches signals. One thread uses a client at a time.
 * A handler may subscribe, unsubscribe and publish; it may not block on the client or free it.
 */
#ifndef NEARCAST_H
#define NEARCAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct nearcast;
struct event_base;

/* After any result but NEARCAST_OK, nearcast_error() says why. */
enum nearcast_result {
	NEARCAST_OK,
	NEARCAST_NO_MEMORY,
	NEARCAST_MISUSE,        /* the call is not allowed here, or not with these arguments */
	NEARCAST_NOT_CONNECTED, /* no node can be reached, or the node or an owner was lost */
	NEARCAST_REFUSED,       /* by the node */
	NEARCAST_FORBIDDEN,     /* the token does not allow the call */
	NEARCAST_NO_VALUE,      /* the item was never published, or has been deleted */
	NEARCAST_BUSY,          /* try later: the node is full, or too much is unconfirmed */
};

enum nearcast_event_kind {
	NEARCAST_EVENT_CONNECTED,    /* also after a move back, with no DISCONNECTED before it */
	NEARCAST_EVENT_DISCONNECTED, /* the client is looking for another node */
	NEARCAST_EVENT_UNREACHABLE,  /* every node has failed once; the client goes on trying */
	NEARCAST_EVENT_UNKNOWN_ITEM, /* nobody has published an item, or a name in an expression */
	NEARCAST_EVENT_SUBSCRIPTION_REFUSED, /* the subscription has ended */
	NEARCAST_EVENT_VALUE_REFUSED,        /* the event's ordinal says which value */
	NEARCAST_EVENT_OWNER_AWAY, /* the source of held values is away; they will be restored */
	NEARCAST_EVENT_UNRELATED,  /* a listed node is of another overlay, and will not be used */
	/* A node refused the token. If that was a renewal, the old token stands. */
	NEARCAST_EVENT_TOKEN_REFUSED,
};

/* Like every pointer that a handler gets, these last until it returns. */
struct nearcast_event {
	enum nearcast_event_kind kind;
	enum nearcast_result result; /* the cause, if something went wrong */
	const char *text;            /* for people, and safe to print */
	/*
	 * Which value was refused, counting all that the client has published from 1. For a batch
	 * it is the last value. It is 0 if the refused values were being restored.
	 */
	uint64_t ordinal;
};

struct nearcast_update {
	const char *item;
	const char *value; /* digit for digit as published; "NaN"; or a tuple, "[1.5,2]" */
	size_t item_length;
	size_t value_length;
	int64_t time; /* the publisher's time, or else the source's; in nanoseconds since 1970 */
};

typedef void nearcast_event_handler(void *context, const struct nearcast_event *event);
typedef void nearcast_update_handler(void *context, const struct nearcast_update *update);

/* Zeros choose the defaults. */
struct nearcast_options {
	const char *servers; /* "HOST:PORT", or several with commas; default "127.0.0.1:7400" */
	bool only_listed;    /* never move to a node that was learned from the overlay */
	const char *token;
	bool tls;           /* the node's certificate and host name are always verified */
	const char *tls_ca; /* a PEM file to trust instead of the system's authorities; sets tls */
	int timeout_ms;     /* a node that is silent for so long is dead; default 2500 */
	nearcast_event_handler *on_event;
	void *context;
};

/* Copies the options, which may be NULL. Returns NULL only when memory has run out. */
struct nearcast *nearcast_new(const struct nearcast_options *options);
/*
 * Frees the client, and releases the items that it holds, so that their values stand. A client that
 * has published waits for the source to hear that, for `timeout_ms` at most. To learn of a failure,
 * call nearcast_flush() first.
 */
void nearcast_free(struct nearcast *client);
/* Frees the client at once and releases nothing, so the items that it holds go NaN. */
void nearcast_abandon(struct nearcast *client);

/* Replaces the token, also on the open connection, so that no subscription has a gap. */
enum nearcast_result nearcast_set_token(struct nearcast *client, const char *token);

/* Returns the present token from malloc(), or NULL to keep the last. It must not use the client. */
typedef char *nearcast_token_source(void *context);
/*
 * Has the client call `source` for its token before each connection, and about once a second. A
 * NULL source ends that.
 */
void nearcast_set_token_source(struct nearcast *client, nearcast_token_source *source,
                               void *context);

/* The latest failure, in words that are safe to print. */
const char *nearcast_error(const struct nearcast *client);
/* The address of the client's node, or NULL while it has none. */
const char *nearcast_server(const struct nearcast *client);

/* The update's value as the nearest double, in any locale. NaN and a tuple give NAN. */
double nearcast_number(const struct nearcast_update *update);

enum { NEARCAST_MAX_PARTS = 8 };

/*
 * The same for a tuple such as "=[Q.bid,Q.ask]". Returns how many parts it has: 1 for a single
 * number, and 0 for NaN. It fills all `capacity` places, with NAN past the last part.
 */
size_t nearcast_parts(const struct nearcast_update *update, double *parts, size_t capacity);

/*
 * Subscribing. These never block, and work with or without a connection.
 */

/* Follows "AAPL@0.05", "AAPL@0.1%", "AAPL" or an expression, starting with the current value. */
enum nearcast_result nearcast_subscribe(struct nearcast *client, const char *subscription,
                                        nearcast_update_handler *on_update, void *context);
/* Follows every item that a glob such as "home*@0.5" matches, now or later. */
enum nearcast_result nearcast_subscribe_pattern(struct nearcast *client, const char *subscription,
                                                nearcast_update_handler *on_update, void *context);

/* These take the text that was subscribed to. Its handler is not called again. */
enum nearcast_result nearcast_unsubscribe(struct nearcast *client, const char *subscription);
enum nearcast_result nearcast_unsubscribe_pattern(struct nearcast *client,
                                                  const char *subscription);

enum { NEARCAST_MAX_PACE_MS = 60000 };

/* Has the node send at most one batch in that time, with the latest values. 0 turns that off. */
enum nearcast_result nearcast_set_pace(struct nearcast *client, int pace_ms);

/*
 * Publishing, at any node. These never block, so connect first. Values are sent in batches, as
 * the client is driven. A client that has published keeps to the listed nodes.
 */

enum nearcast_result nearcast_publish(struct nearcast *client, const char *item, const char *value);
/* Has no effect on an item that has been published before, even as NaN. */
enum nearcast_result nearcast_publish_if_new(struct nearcast *client, const char *item,
                                             const char *value);

/*
 * `time` is the value's own, in nanoseconds since 1970, or 0 for none. The source ignores a value
 * that is older than its item's, and that is no failure.
 */
enum nearcast_result nearcast_publish_at(struct nearcast *client, const char *item,
                                         const char *value, int64_t time);

struct nearcast_pair {
	const char *item;
	const char *value;
};

enum { NEARCAST_MAX_TOGETHER = 10000, NEARCAST_MAX_UNCONFIRMED = 65536 };

/* All or nothing, as one instant: no expression sees a part. `time` is as above. */
enum nearcast_result nearcast_publish_together(struct nearcast *client,
                                               const struct nearcast_pair *pairs, size_t count,
                                               int64_t time);

/* Readers get NaN, and patterns no longer match the item. It counts as one published value. */
enum nearcast_result nearcast_delete(struct nearcast *client, const char *item);

/* How many published values the node has yet to confirm. */
size_t nearcast_unconfirmed(const struct nearcast *client);

/*
 * Holding. If a client's connection ends other than by nearcast_free(), the items that it holds go
 * NaN after the source's --stale-after. When it connects again it restores them, with their
 * original times and as no new sample, but for any that were published or deleted meanwhile.
 */

enum nearcast_hold {
	NEARCAST_HOLD_NOTHING,
	/* What it has published again over more than --stale-after. The source's usual choice. */
	NEARCAST_HOLD_STREAMED,
	/* All that it publishes. It then accepts values while the source is away, too. */
	NEARCAST_HOLD_ALL,
};

/*
 * Chooses what the client holds, without blocking. The choice applies to earlier values too, so
 * holding less releases them.
 */
enum nearcast_result nearcast_hold(struct nearcast *client, enum nearcast_hold what);

/*
 * Promises that the client is driven all the time, as nearcast_attach() does too. It then pings the
 * source, and its items go NaN if the program freezes or is cut off.
 */
enum nearcast_result nearcast_keep_alive(struct nearcast *client);

/* Whether its node cannot reach the owner of some values. They are restored when that is back. */
bool nearcast_awaits_owner(const struct nearcast *client);

/* Whether the item's latest confirmed value is this client's own. False under HOLD_NOTHING. */
bool nearcast_is_last_publisher(const struct nearcast *client, const char *item);

/*
 * Blocking calls. A node that does not answer holds them up for `timeout_ms` at most.
 */

/* Returns once the client has a node, or every node has failed. */
enum nearcast_result nearcast_connect(struct nearcast *client);

/* Waits until something happens or the time is up (-1 for no limit), and calls the handlers. */
enum nearcast_result nearcast_wait(struct nearcast *client, int timeout_ms);

/*
 * Waits for confirmation, of nearcast_hold() too. Fails if any value since the last flush was
 * refused, or may be lost. A client that holds all loses none, and fails while it has no node.
 */
enum nearcast_result nearcast_flush(struct nearcast *client);

/*
 * Connects if need be, and reads one value. Its strings last until the next call of this function
 * or of the four below.
 */
enum nearcast_result nearcast_get(struct nearcast *client, const char *subscription,
                                  struct nearcast_update *update);

/* Likewise, the node's view of the overlay as JSON, for one item, or for all if that is NULL. */
enum nearcast_result nearcast_status(struct nearcast *client, const char *item, const char **json);
/* Likewise, the prefixes that each source owns, of those in which the token may publish. */
enum nearcast_result nearcast_owners(struct nearcast *client, const char **json);
/* Likewise, where each part of an expression runs, at what tolerance, and its unknown names. */
enum nearcast_result nearcast_explain(struct nearcast *client, const char *subscription,
                                      const char **json);

/* Connects if need be, and ends the claim of a source that has stopped. It takes the join token. */
enum nearcast_result nearcast_retire(struct nearcast *client, const char *source);

/*
 * On the caller's own event loop. Nothing blocks but the look-up of a host's name.
 */

/* Lets a libevent loop drive the client until it is freed. The loop must outlive it. */
enum nearcast_result nearcast_attach(struct nearcast *client, struct event_base *loop);

struct nearcast_interest {
	int descriptor; /* -1 for none; a call may put another socket under the same number */
	short events;   /* POLLIN and POLLOUT */
	int timeout_ms;
};

/* Ask before each wait. When the descriptor is ready or the time is up, call nearcast_process(). */
struct nearcast_interest nearcast_interest(const struct nearcast *client);
enum nearcast_result nearcast_process(struct nearcast *client);

#ifdef __cplusplus
}
#endif

#endif
