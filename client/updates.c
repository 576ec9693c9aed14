#include "client/updates.h"

#include "client/request.h"
#include "client/subscriptions.h"

#include <stdio.h>

enum { MAX_ITEM_LENGTH = 16384 };

/* A pattern remembers at least so many of the items that have gone NaN or been deleted. */
enum { REMEMBERED_NANS = 4096 };

static struct copy *copy_of(struct subscription *subscription, struct span item)
{
	struct copy *copy = subscription->copies;

	if (subscription->is_pattern)
		HASH_FIND(hh, subscription->copies, item.bytes, (unsigned)item.length, copy);
	if (copy || !(copy = subscriptions_new_copy(subscription, item.bytes, item.length)))
		return copy;
	HASH_ADD_KEYPTR(hh, subscription->copies, copy->item, (unsigned)item.length, copy);
	if (copy->hh.tbl)
		return copy;
	free(copy);
	return NULL;
}

static void hand_out(struct copy *copy, const char *value, size_t length, uint64_t time)
{
	struct nearcast_update update = {copy->item, value, copy->item_length, length,
	                                 (int64_t)time};

	copy->subscription->on_update(copy->subscription->context, &update);
}

static void hand_out_nan(struct copy *copy, uint64_t time)
{
	copy->shown = SHOWN_NAN;
	/* A published NaN has a newer time than the copy. Any other gets the present time. */
	if (time <= copy->stamp.time)
		time = (uint64_t)client_clock(CLOCK_REALTIME);
	hand_out(copy, "NaN", strlen("NaN"), time);
}

static void copy_suspend(struct copy *copy)
{
	if (copy->shown == SHOWN_NUMBER && copy->subscription->on_update)
		hand_out_nan(copy, 0);
}

/*
 * Values are ordered by their sequence, as a value's own time may be earlier than that of the one
 * before it. But a restart of the source sets the sequence back. After a known restart, a value is
 * therefore older only if its time is no later as well.
 */
static bool may_be_older(const struct nearcast *client, struct stamp stamp, const struct copy *copy)
{
	return stamp.sequence < copy->stamp.sequence &&
	       (copy->restarts == client->restarts || stamp.time <= copy->stamp.time);
}

static void set_stamp(const struct nearcast *client, struct copy *copy, struct stamp stamp)
{
	copy->stamp = stamp;
	copy->restarts = client->restarts;
}

/* Takes the answer to the GET of catch_up(). The last answer renews the subscription. */
static bool caught_up(struct nearcast *client, void *subject, struct answer *answer)
{
	struct copy *copy = subject;
	struct span value = answer->parts[0];
	struct stamp stamp;

	/* The answer is the source's current value, so its stamp is adopted even if it is older. */
	if (answer->type != ANSWER_ERROR && answer_take_stamp(&value, &stamp) &&
	    *value.bytes != 'N') {
		if (stamp.sequence < copy->stamp.sequence && copy->restarts == client->restarts)
			client->restarts++;
		set_stamp(client, copy, stamp);
	}
	return copy->subscription->catching_up > 1 ||
	       subscriptions_renew(client, copy->subscription);
}

static void end_catching_up(void *subject)
{
	struct copy *copy = subject;

	copy->is_catching_up = false;
	copy->subscription->catching_up--;
}

/*
 * The new node's value may be older than the client's. Ignoring it is not enough: the node believes
 * that the client holds it, and may never send another. A GET with a tolerance of 0 makes the node
 * fetch the source's current value, and subscribing again then starts from that.
 */
static bool catch_up(struct nearcast *client, struct copy *copy)
{
	static const struct request_kind kind = {caught_up, end_catching_up};
	char exactly[MAX_ITEM_LENGTH + sizeof("@0")];

	if (copy->is_catching_up)
		return true;
	snprintf(exactly, sizeof(exactly), "%s@0", copy->item);
	if (!request_send(client, &kind, copy, REQUEST_WORDS("GET", exactly)))
		return false;
	copy->is_catching_up = true;
	copy->subscription->catching_up++;
	return true;
}

static bool take_number(struct nearcast *client, struct copy *copy, struct span value,
                        struct stamp stamp)
{
	/* A node sends values in order, so only the first after each SUBSCRIBE can be too old. */
	if (copy->round != copy->subscription->round) {
		if (may_be_older(client, stamp, copy))
			return catch_up(client, copy);
		copy->round = copy->subscription->round;
		if (copy->shown == SHOWN_NUMBER && !memcmp(&stamp, &copy->stamp, sizeof(stamp)))
			return true;
	}
	set_stamp(client, copy, stamp);
	copy->shown = SHOWN_NUMBER;
	copy->nan_age = NAN_NONE;
	hand_out(copy, value.bytes, value.length, stamp.time);
	return true;
}

/* Frees the copies that have been NaN since before the last sweep, as their items may be gone. */
static void sweep(struct subscription *pattern)
{
	struct copy *removed = NULL;

	for (struct copy *next, *copy = pattern->copies; copy; copy = next) {
		next = copy->hh.next;
		if (copy->nan_age == NAN_RECENT) {
			copy->nan_age = NAN_OLD;
		} else if (copy->nan_age == NAN_OLD && !copy->is_catching_up) {
			HASH_DELETE(hh, pattern->copies, copy);
			copy->hh.next = removed;
			removed = copy;
		}
	}
	subscriptions_free_copies(removed);
	pattern->recent_nans = 0;
}

/*
 * A NaN with a sequence comes from the source, and no older number may follow it. A NaN without one
 * only means that the node is in doubt.
 */
static void take_nan(struct nearcast *client, struct copy *copy, struct stamp stamp)
{
	struct subscription *subscription = copy->subscription;

	if (copy->shown != SHOWN_NAN)
		hand_out_nan(copy, stamp.time);
	if (stamp.sequence > copy->stamp.sequence)
		set_stamp(client, copy, stamp);
	if (!stamp.sequence || !subscription->is_pattern || copy->nan_age != NAN_NONE)
		return;
	copy->nan_age = NAN_RECENT;
	/* A sweep visits every copy, so a wide pattern waits for more NaNs before it sweeps. */
	if (++subscription->recent_nans >= REMEMBERED_NANS + HASH_COUNT(subscription->copies) / 4)
		sweep(subscription);
}

static void report_unknown(struct nearcast *client, const char *item)
{
	client_reportf(client, NEARCAST_EVENT_UNKNOWN_ITEM, NEARCAST_NO_VALUE,
	               "the source has never heard of \"%.300s\"", item);
}

static void take_absence(struct nearcast *client, struct copy *copy)
{
	if (!copy->subscription->is_pattern)
		report_unknown(client, copy->item);
	copy_suspend(copy);
}

bool updates_take_unknown(struct nearcast *client, const struct answer *push)
{
	if (push->count < 3)
		return client_not_understood(client);
	if (subscriptions_find(client, false, push->parts[1]))
		report_unknown(client, push->parts[2].bytes);
	return true;
}

static bool copy_take(struct nearcast *client, struct subscription *subscription, struct span item,
                      struct span payload)
{
	struct copy *copy = copy_of(subscription, item);
	struct stamp stamp;

	if (!copy)
		return failure_no_memory(&client->failure);
	if (payload.length == 0)
		take_absence(client, copy);
	else if (!answer_take_stamp(&payload, &stamp))
		return client_not_understood(client);
	else if (*payload.bytes != 'N')
		return take_number(client, copy, payload, stamp);
	else
		take_nan(client, copy, stamp);
	return true;
}

bool updates_take_message(struct nearcast *client, struct answer *message, bool is_pattern)
{
	size_t last = 2 + is_pattern;

	if (message->count <= last)
		return client_not_understood(client);
	struct subscription *subscription =
		subscriptions_find(client, is_pattern, message->parts[1]);

	/* Until the node answers, a message is for an earlier subscription of the same text. */
	return !subscription || subscription->round == 0 ||
	       copy_take(client, subscription, message->parts[last - 1], message->parts[last]);
}

enum suspension { SUSPEND_ALL, SUSPEND_UNCONFIRMED, SUSPEND_REPEATS };

/*
 * A handler may unsubscribe during this walk. That is safe: the subscription is not freed until the
 * next attempt to connect, and keeps its link to the next one.
 */
static void suspend(struct nearcast *client, enum suspension which)
{
	for (int kind = 0; kind < 2; kind++)
		for (struct subscription *each = client->subscriptions[kind]; each;
		     each = each->hh.next)
			for (struct copy *copy = each->copies; copy; copy = copy->hh.next)
				if (which == SUSPEND_ALL ||
				    (which == SUSPEND_REPEATS ? each->takes_repeats
				                              : copy->round != each->round))
					copy_suspend(copy);
}

void updates_suspend_all(struct nearcast *client)
{
	suspend(client, SUSPEND_ALL);
}

void updates_suspend_unconfirmed(struct nearcast *client)
{
	suspend(client, SUSPEND_UNCONFIRMED);
}

void updates_suspend_repeats(struct nearcast *client)
{
	suspend(client, SUSPEND_REPEATS);
}
