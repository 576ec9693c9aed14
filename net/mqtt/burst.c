#include "net/mqtt/burst.h"

#include "net/mqtt/publisher.h"
#include "net/mqtt/reply.h"
#include "source/prefetch.h"

/* The type, a length of one byte, and the length of the topic. */
enum { OPENING_SIZE = 4, QOS_1 = 0x02 };

struct burst {
	struct span topics[PREFETCH_NAMES];
	struct span payloads[PREFETCH_NAMES];
	uint16_t packet_ids[PREFETCH_NAMES]; /* 0 at QoS 0 */
	size_t count;
};

/* Whatever is unfinished, unusual or malformed is left for the parser. */
G_ALWAYS_INLINE static inline bool take_message(struct burst *burst, size_t index,
                                                struct span *input,
                                                const struct mqtt_client *client)
{
	const uint8_t *bytes = (const uint8_t *)input->bytes;
	bool has_properties = client->version == MQTT_5;
	/* Only the general path knows what a bridge's retained messages mean. */
	unsigned free_flags = client->is_bridge ? QOS_1 : QOS_1 | MQTT_RETAIN;

	if (input->length < OPENING_SIZE || (bytes[0] & ~free_flags) != MQTT_PUBLISH ||
	    bytes[1] > 0x7f || bytes[2] != 0)
		return false;
	size_t id_size = bytes[0] & QOS_1 ? 2 : 0;
	size_t size = 2U + bytes[1], topic_end = OPENING_SIZE + (size_t)bytes[3];
	size_t payload_start = topic_end + id_size + has_properties;

	if (size > input->length || payload_start > size ||
	    (has_properties && bytes[payload_start - 1] != 0))
		return false;
	burst->topics[index] = (struct span){input->bytes + OPENING_SIZE, bytes[3]};
	burst->payloads[index] = (struct span){input->bytes + payload_start, size - payload_start};
	burst->packet_ids[index] =
		(uint16_t)(id_size ? bytes[topic_end] << 8 | bytes[topic_end + 1] : 0);
	*input = span_after(*input, size);
	return !id_size || burst->packet_ids[index];
}

/* A direct session is idle, so no earlier message still awaits its acknowledgement. */
static inline bool can_publish_directly(const struct mqtt_client *client)
{
	return session_is_direct(client->publisher->session) &&
	       connection_takes_input(client->connection);
}

/* Returns how many have been written. */
static size_t publish_all(struct mqtt_client *client, const struct burst *burst)
{
	struct source_item *items[PREFETCH_NAMES];
	struct value value;
	size_t done = 0;

	prefetch_items(items, client->port->server->source, burst->topics, burst->count);
	for (; done < burst->count && can_publish_directly(client); done++) {
		struct span payload = burst->payloads[done];
		struct holder *holder =
			session_direct(client->publisher->session, burst->topics[done]);

		if (!holder ||
		    !mqtt_topic_is_steady(client->port, burst->topics[done], items[done]) ||
		    !value_parse(&value, payload.bytes, payload.length, NULL) ||
		    !value_is_number(&value) ||
		    holder_publish_found(holder, burst->topics[done], items[done], &value) < 0)
			break;
		if (burst->packet_ids[done])
			mqtt_acknowledge(client, MQTT_PUBACK, burst->packet_ids[done], NULL);
	}
	return done;
}

size_t mqtt_run_burst(struct mqtt_client *client, struct span input)
{
	struct burst burst;
	struct span rest = input;
	size_t count = 0;

	if (!client->publisher || !can_publish_directly(client) ||
	    client->publisher->waiting.length > 0 || client->echoes ||
	    !client->port->keeps_decimals)
		return 0;
	while (count < client->burst_size && take_message(&burst, count, &rest, client))
		count++;
	burst.count = count;
	size_t done = publish_all(client, &burst);

	/* Reading far ahead is wasted where words come between the numbers. */
	client->burst_size =
		(uint16_t)(done < count ? done + 1 : MIN(2U * client->burst_size, PREFETCH_NAMES));
	if (done == 0)
		return 0;
	return (size_t)(burst.payloads[done - 1].bytes - input.bytes) +
	       burst.payloads[done - 1].length;
}
