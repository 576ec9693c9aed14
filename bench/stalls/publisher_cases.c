/* What publishers can do to a source, directly and through another node. */
#include "bench/stalls/cases.h"
#include "source/publish.h"

static void die(struct stage *stage, struct caller *publisher, struct caller *client, size_t count)
{
	caller_close(publisher);
	stage_await_count(stage, &client->nans, count);
	stage_end_step(stage, "the publisher dies");
}

static void holder(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);
	struct caller *publisher = caller_open_resp(stage->source->listen);

	publish_items_on(stage, publisher, count, 1);
	struct caller *client = follow_items(stage, stage->source, count);

	caller_say(publisher, "CLIENT HOLD ON");
	stage_await_replies(stage, publisher, 1);
	stage_end_step(stage, "CLIENT HOLD ON");
	publish_items(stage, count, 2);
	publish_items_on(stage, publisher, count, 3);
	stage_end_step(stage, "publishers take turns");
	die(stage, publisher, client, count);
}

static void passed_on(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);
	struct caller *publisher = caller_open_resp(stage_add_repository(stage, "")->listen);

	caller_say(publisher, "CLIENT HOLD ON");
	stage_await_replies(stage, publisher, 1);
	publish_items_on(stage, publisher, count, 1);
	stage_end_step(stage, "publish at a repository");
	die(stage, publisher, follow_items(stage, stage->source, count), count);
}

static void many_publishers(struct stage *stage)
{
	enum { PUBLISHERS = 100 };
	size_t each = stage_count(stage, MILLION / PUBLISHERS);
	struct caller *publishers[PUBLISHERS];

	for (size_t i = 0; i < PUBLISHERS; i++) {
		publishers[i] = caller_open_resp(stage->source->listen);
		for (size_t item = i * each; item < (i + 1) * each; item++)
			caller_say(publishers[i], "PUBLISH " ITEM_FORMAT " 1", ITEM_PARTS(item));
	}
	for (size_t i = 0; i < PUBLISHERS; i++)
		stage_await_replies(stage, publishers[i], each);
	stage_end_step(stage, "100 send new items at once");
}

static void publish_in_batches(struct stage *stage, size_t batches, int value, const char *step)
{
	struct caller *publisher = caller_open_resp(stage->source->listen);

	for (size_t i = 0; i < batches * MAX_BATCH_ITEMS; i++) {
		if (i % MAX_BATCH_ITEMS == 0) {
			caller_begin_array(publisher, 1 + 2 * MAX_BATCH_ITEMS);
			caller_put_word(publisher, "MSET");
		}
		caller_put_word(publisher, ITEM_FORMAT, ITEM_PARTS(i));
		caller_put_word(publisher, "%d", value);
	}
	stage_await_replies(stage, publisher, batches);
	stage_end_step(stage, step);
}

static void batches(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION / MAX_BATCH_ITEMS);

	publish_in_batches(stage, count, 1, "MSET of new items");
	follow_items(stage, stage->source, count * MAX_BATCH_ITEMS);
	publish_in_batches(stage, count, 2, "MSET of followed items");
}

static void expiry(struct stage *stage)
{
	size_t count = stage_count(stage, MILLION);

	publish_items(stage, count, 1);
	struct caller *client = follow_items(stage, stage->source, count);

	stage_await_count(stage, &client->nans, count);
	stage_end_step(stage, "expire");
	stage_await_metric(stage, stage->source, "items", 0, SPARE);
	stage_end_step(stage, "forget");
}

const struct stall_case publisher_cases[] = {
	{"holder", holder, ""},
	{"passed-on", passed_on, ""},
	{"batches", batches, ""},
	{"many-publishers", many_publishers, ""},
	/* All must be published and followed before the first is forgotten. */
	{"expiry", expiry, "--expire-after=site/*=40s --forget-after=site/*=10s"},
	{0},
};
