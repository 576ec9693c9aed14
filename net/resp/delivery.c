#include "net/resp/delivery.h"

#include "net/resp/subscriptions.h"

#include <assert.h>

enum { MAX_STAMPS = 2 * sizeof(" 18446744073709551615"), SHORT_MESSAGE = 64 };

static inline char *put_text(char *out, const char *text)
{
	struct span bytes = span_of(text);

	return (char *)memcpy(out, bytes.bytes, bytes.length) + bytes.length;
}

/* At least as many bytes as put_payload() writes. */
static size_t payload_size_bound(const struct reading *reading)
{
	return value_text(&reading->value).length + MAX_STAMPS + RESP_MAX_FRAMING;
}

G_GNUC_NO_INLINE static char *put_stamped(char *out, const struct reading *reading)
{
	struct span value = value_text(&reading->value);
	char stamped[TUPLE_MAX_LENGTH + MAX_STAMPS];
	char *end = short_span_put(stamped, value);

	*end = ' ';
	end = resp_put_digits(end + 1, (uint64_t)MAX(reading->time, 0));
	*end = ' ';
	end = resp_put_digits(end + 1, reading->sequence);
	return resp_put_bulk(out, span_between(stamped, end));
}

static inline char *put_payload(char *out, const struct reading *reading, bool with_stamps)
{
	if (with_stamps && reading->value.kind != VALUE_ABSENT)
		return put_stamped(out, reading);
	return resp_put_bulk(out, value_text(&reading->value));
}

#define PATTERN_OPENING "*4\r\n$8\r\npmessage\r\n"
#define ITEM_OPENING "*3\r\n$7\r\nmessage\r\n"

static_assert(MAX_STAMPS + RESP_MAX_FRAMING >= SHORT_MESSAGE, "deliver() reads this many bytes");

static size_t message_size_bound(const struct delivery *delivery)
{
	return sizeof(PATTERN_OPENING) + delivery->channel->text.length + delivery->item.length +
	       2 * RESP_MAX_FRAMING + payload_size_bound(delivery->reading);
}

__attribute__((noinline, flatten)) static char *
put_message(char *out, const struct delivery *delivery, bool with_stamps)
{
	const struct channel *channel = delivery->channel;

	if (channel->watch) {
		out = resp_put_bulk(put_text(out, PATTERN_OPENING), channel->text);
		out = resp_put_bulk(out, delivery->item);
	} else {
		out = resp_put_bulk(put_text(out, ITEM_OPENING), channel->text);
	}
	return put_payload(out, delivery->reading, with_stamps);
}

G_GNUC_NO_INLINE static void encode(struct encoded_delivery *encoded,
                                    const struct delivery *delivery, bool with_stamps)
{
	size_t size = message_size_bound(delivery);

	if (size > encoded->capacity) {
		encoded->bytes = g_realloc(encoded->bytes, size);
		encoded->capacity = size;
	}
	encoded->length =
		(size_t)(put_message(encoded->bytes, delivery, with_stamps) - encoded->bytes);
	encoded->serial = delivery->serial;
}

static inline bool end_message(struct resp_client *client, char *start, char *end,
                               const struct delivery *delivery)
{
	*start = client->speaks_resp3 ? '>' : '*';
	connection_commit(client->connection, end);
	return connection_end_delivery(client->connection, delivery);
}

/* Reading bytes back just after writing them is slow, so a message for one is not copied. */
G_GNUC_NO_INLINE static bool deliver_alone(struct resp_client *client,
                                           const struct delivery *delivery)
{
	char *out = connection_reserve(client->connection, message_size_bound(delivery));

	return end_message(client, out, put_message(out, delivery, client->wants_stamps), delivery);
}

static inline struct encoded_delivery *encoding_for(const struct resp_client *client)
{
	return client->wants_stamps ? &client->shared->stamped : &client->shared->plain;
}

G_GNUC_NO_INLINE static bool deliver_shared(struct resp_client *client,
                                            const struct delivery *delivery)
{
	struct encoded_delivery *encoded = encoding_for(client);

	if (encoded->serial != delivery->serial)
		encode(encoded, delivery, client->wants_stamps);
	char *out = connection_reserve(client->connection, encoded->length);

	memcpy(out, encoded->bytes, encoded->length);
	return end_message(client, out, out + encoded->length, delivery);
}

/* In a fan-out, nearly every message is short, is encoded already, and fits. That needs no call. */
static bool deliver(struct subscriber *subscriber, const struct delivery *delivery)
{
	struct resp_client *client = (struct resp_client *)subscriber;
	const struct encoded_delivery *encoded = encoding_for(client);
	size_t length = encoded->length;

	if (encoded->serial != delivery->serial)
		return (delivery->channel->references == 1 ? deliver_alone
		                                           : deliver_shared)(client, delivery);
	if (length > SHORT_MESSAGE || !connection_fits(client->connection, SHORT_MESSAGE))
		return deliver_shared(client, delivery);
	char *out = connection_reserve(client->connection, SHORT_MESSAGE);

	memcpy(out, encoded->bytes, SHORT_MESSAGE);
	return end_message(client, out, out + length, delivery);
}

static void evict(struct subscriber *subscriber, G_GNUC_UNUSED const struct channel *pattern,
                  const GError *error)
{
	struct resp_client *client = OWNER_OF(subscriber, struct resp_client, subscriber);

	resp_write_error(client->connection, "ERR %s", error->message);
	connection_finish(client->connection);
	subscriber_suspend(subscriber, true);
}

#define ENDINGS .evict = evict, .revoked = resp_tell_revoked

const struct subscriber_kind *resp_subscriber_kind(const struct resp_client *client)
{
	static const struct subscriber_kind kinds[2][2] = {
		{{deliver, ENDINGS}, {deliver, ENDINGS, .mirrors_node = true}},
		{{deliver, ENDINGS, .hears_of_absence = true},
	         {deliver, ENDINGS, .hears_of_absence = true, .mirrors_node = true}},
	};

	return &kinds[client->wants_stamps][client->shared->server->mirrors];
}

void resp_reply_reading(struct resp_client *client, const struct reading *reading)
{
	if (reading->value.kind == VALUE_ABSENT) {
		resp_reply_null(client);
		return;
	}
	char *out = connection_reserve(client->connection, payload_size_bound(reading));

	connection_commit(client->connection, put_payload(out, reading, client->wants_stamps));
}
