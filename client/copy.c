/* Hands values to a subscription's handler, and sees to it that none follows a newer one. */
#include "client/follow.h"

#include <stdio.h>
#include <time.h>

enum { MAX_ITEM_LENGTH = 16384 };

struct copy *copy_new(struct follow *follow, const char *item, size_t length)
{
	struct copy *copy = calloc(1, sizeof(*copy) + length + 1);

	if (!copy)
		return NULL;
	copy->follow = follow;
	copy->item_length = length;
	memcpy(copy->item, item, length);
	return copy;
}

void copy_free_all(struct follow *follow)
{
	struct copy *copy = follow->copies;

	if (follow->is_pattern)
		HASH_CLEAR(hh, follow->copies);
	for (struct copy *next; copy; copy = next) {
		next = copy->hh.next;
		free(copy);
	}
}

static struct copy *copy_of(struct follow *follow, struct answer_part item)
{
	struct copy *copy = follow->copies;

	if (follow->is_pattern)
		HASH_FIND(hh, follow->copies, item.text, (unsigned)item.length, copy);
	if (copy || !(copy = copy_new(follow, item.text, item.length)))
		return copy;
	HASH_ADD_KEYPTR(hh, follow->copies, copy->item, (unsigned)item.length, copy);
	if (copy->hh.tbl)
		return copy;
	free(copy);
	return NULL;
}

static void hand_out(struct copy *copy, const char *value, size_t length, uint64_t time)
{
	struct nearcast_update update = {copy->item, value, copy->item_length, length,
	                                 (int64_t)time};

	copy->follow->on_update(copy->follow->context, &update);
}

static void hand_out_nan(struct copy *copy, uint64_t time)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	copy->holding = HOLDING_NAN;
	/* Unless it was published, a NaN dates from when it was found out. */
	if (time <= copy->stamp.time)
		time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	hand_out(copy, "NaN", strlen("NaN"), time);
}

void copy_suspend(struct copy *copy)
{
	if (copy->holding == HOLDING_NUMBER && copy->follow->on_update)
		hand_out_nan(copy, 0);
}

/* A source that restarts counts from the start, and a clock may be set back, but seldom both. */
static bool is_older(struct stamp stamp, struct stamp than)
{
	return stamp.time <= than.time && stamp.sequence < than.sequence;
}

static bool caught_up(struct nearcast *client, void *subject, struct answer *answer)
{
	struct copy *copy = subject;
	struct answer_part value = answer->parts[0];
	struct stamp stamp;

	/* This is the source's own value, so it is not the past, whatever its stamp says. */
	if (answer->type != ANSWER_ERROR && answer_take_stamp(&value, &stamp) && *value.text != 'N')
		copy->stamp = stamp;
	return copy->follow->catching_up > 1 || follow_renew(client, copy->follow);
}

static void end_catching_up(void *subject)
{
	struct copy *copy = subject;

	copy->is_catching_up = false;
	copy->follow->catching_up--;
}

/*
 * The new node's copy is older than the client's last. To drop it is not enough: the node believes
 * that the client holds it, and may stay silent for good. A GET with no tolerance makes the node
 * fetch the source's own value, and subscribing again then starts from that.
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
	copy->follow->catching_up++;
	return true;
}

static bool take_number(struct nearcast *client, struct copy *copy, struct answer_part value,
                        struct stamp stamp)
{
	/* A node keeps order within a round, so only the first value of each needs a look. */
	if (copy->round != copy->follow->round) {
		if (is_older(stamp, copy->stamp))
			return catch_up(client, copy);
		copy->round = copy->follow->round;
		if (copy->holding == HOLDING_NUMBER && !memcmp(&stamp, &copy->stamp, sizeof(stamp)))
			return true;
	}
	copy->stamp = stamp;
	copy->holding = HOLDING_NUMBER;
	hand_out(copy, value.text, value.length, stamp.time);
	return true;
}

static void take_absence(struct nearcast *client, struct copy *copy)
{
	struct failure words;

	if (!copy->follow->is_pattern) {
		failure_set(&words, NEARCAST_NO_VALUE, "the source has never heard of \"%.300s\"",
		            copy->item);
		client_report(client, NEARCAST_EVENT_UNKNOWN_ITEM, &words);
	}
	copy_suspend(copy);
}

bool copy_take(struct nearcast *client, struct follow *follow, struct answer_part item,
               struct answer_part payload)
{
	struct copy *copy = copy_of(follow, item);
	struct stamp stamp;

	if (!copy)
		return failure_no_memory(&client->failure);
	if (payload.length == 0)
		take_absence(client, copy);
	else if (!answer_take_stamp(&payload, &stamp))
		return client_not_understood(client);
	else if (*payload.text != 'N')
		return take_number(client, copy, payload, stamp);
	else if (copy->holding != HOLDING_NAN)
		hand_out_nan(copy, stamp.time);
	return true;
}
