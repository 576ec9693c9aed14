#include "ingest/retained.h"

#include "common/span_table.h"
#include "core/protocol/limits.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* After a backlog, a topic that gets a live message within this time need not be read again. */
#define GRACE (1 * SECOND)
#define PROBE_INTERVAL (1 * SECOND)

enum {
	PROBE_AFTER = 200, /* messages */
	/* Mosquitto queues 1,000 messages by default, and an answer may lie in their middle. */
	BACKLOG = 500,
	BATCH = 100, /* of topics to read again, so that this makes no backlog of its own */
	MOST_HELD_BYTES = 64 << 20,
};

struct topic {
	struct span name;
	uint64_t digest;   /* of its last payload */
	uint64_t heard_in; /* the round of that message */
	GBytes *held;      /* a retained payload that has yet to be passed on, or NULL */
};

struct retained {
	struct broker *broker;
	const struct retained_requests *requests;
	GHashTable *topics;
	GPtrArray *in_order; /* owns the topics */
	size_t held_bytes;
	uint64_t round;    /* how many answers have come */
	unsigned messages; /* in this round */
	bool is_probing;
	nanos probe_again_at;
	bool has_had_backlog; /* since the current pass was planned */

	/* A pass reads again each topic that has not been heard since `pass_round`. */
	uint64_t pass_round; /* 0 while there is none */
	nanos pass_at;
	guint next_topic;
};

static void topic_free(void *topic)
{
	g_bytes_unref(((struct topic *)topic)->held);
	g_free(topic);
}

struct retained *retained_new(struct broker *broker, const struct retained_requests *requests)
{
	struct retained *retained = g_new(struct retained, 1);

	*retained = (struct retained){
		.broker = broker,
		.requests = requests,
		.topics = span_table_new(NULL),
		.in_order = g_ptr_array_new_with_free_func(topic_free),
		.is_probing = true,
	};
	return retained;
}

void retained_free(struct retained *retained)
{
	g_hash_table_unref(retained->topics);
	g_ptr_array_unref(retained->in_order);
	g_free(retained);
}

/* NULL for a topic that could name no item. */
static struct topic *add_topic(struct retained *retained, struct span name)
{
	if (name.length > NAME_MAX_LENGTH || retained->in_order->len == MAX_ITEMS)
		return NULL;
	struct topic *topic = span_table_entry_new(sizeof(*topic), name);

	g_hash_table_add(retained->topics, topic);
	g_ptr_array_add(retained->in_order, topic);
	return topic;
}

static void pass_on(const struct retained *retained, const struct topic_message *message)
{
	const struct broker_settings *settings = retained->broker->settings;

	settings->on_message(settings->context, message);
}

static void release(const struct retained *retained, struct topic *topic)
{
	g_autoptr(GBytes) held = g_steal_pointer(&topic->held);

	if (held)
		pass_on(retained,
		        &(struct topic_message){
				.topic = topic->name,
				.payload = {g_bytes_get_data(held, NULL), g_bytes_get_size(held)},
				.is_retained = true,
			});
}

/*
 * The first retained messages come in any order. Readings wait until all have come, or a dead
 * device's would pass for good until its last will arrived.
 */
static bool should_hold(const struct retained *retained, const struct topic_message *message)
{
	struct span device;

	return message->is_retained && retained->round == 0 && message->payload.length > 0 &&
	       retained->held_bytes < MOST_HELD_BYTES &&
	       !availability_find_device(retained->broker->settings->availability, message->topic,
	                                 &device);
}

static void probe(struct retained *retained)
{
	retained->is_probing = true;
	retained->requests->probe(retained->broker);
}

void retained_take(struct retained *retained, const struct topic_message *message)
{
	const struct broker_settings *settings = retained->broker->settings;
	struct topic *known = g_hash_table_lookup(retained->topics, &message->topic);
	struct topic *topic = known ? known : add_topic(retained, message->topic);
	uint64_t digest = XXH3_64bits(message->payload.bytes, message->payload.length);
	bool is_read_again = known && message->is_retained;

	if (++retained->messages >= PROBE_AFTER && !retained->is_probing)
		probe(retained);
	if (is_read_again && digest == known->digest)
		return;
	if (topic) {
		release(retained, topic);
		topic->digest = digest;
		topic->heard_in = retained->round;
	}
	if (is_read_again)
		settings->on_loss(settings->context, message->topic);
	if (topic && should_hold(retained, message)) {
		topic->held = g_bytes_new(message->payload.bytes, message->payload.length);
		retained->held_bytes += message->payload.length;
	} else {
		pass_on(retained, message);
	}
}

static void read_batch_again(struct retained *retained)
{
	GPtrArray *topics = retained->in_order;

	for (int asked = 0; asked < BATCH && retained->next_topic < topics->len;) {
		const struct topic *topic = topics->pdata[retained->next_topic++];

		if (topic->heard_in < retained->pass_round) {
			retained->requests->read_again(retained->broker, topic->name.bytes);
			asked++;
		}
	}
	if (retained->next_topic == topics->len)
		retained->pass_round = 0;
	probe(retained);
}

void retained_take_answer(struct retained *retained, nanos now)
{
	const struct broker_settings *settings = retained->broker->settings;

	for (guint i = 0; retained->round == 0 && i < retained->in_order->len; i++)
		release(retained, retained->in_order->pdata[i]);
	if (retained->messages >= BACKLOG) {
		retained->has_had_backlog = true;
		settings->on_backlog(settings->context, retained->messages);
	}
	retained->round++;
	retained->messages = 0;
	retained->is_probing = false;
	if (retained->has_had_backlog && !retained->pass_round) {
		retained->has_had_backlog = false;
		retained->pass_round = retained->round;
		retained->pass_at = now + GRACE;
		retained->next_topic = 0;
	}
	if (retained->pass_round && now >= retained->pass_at)
		read_batch_again(retained);
}

/* A full queue may drop an answer too, so a probe is repeated. */
void retained_keep_probing(struct retained *retained, nanos now)
{
	if (now < retained->probe_again_at)
		return;
	retained->probe_again_at = now + PROBE_INTERVAL;
	if (retained->is_probing || retained->pass_round || retained->has_had_backlog)
		probe(retained);
}
