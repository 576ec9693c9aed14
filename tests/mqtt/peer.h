/*
 * A bare MQTT client, which shows packets as text. It shares no code with net/mqtt/. Every wait has
 * a deadline.
 */
#pragma once

#include "tests/net/nodes.h"

struct peer;

#define start_broker(...) start_source("--mqtt", "127.0.0.1:0", __VA_ARGS__)

enum { V3 = 4, V5 = 5, BRIDGE = 0x84 };
enum { RETAIN = 0x01, QOS_1 = 0x02, QOS_2 = 0x04, DUPLICATE = 0x08 };
enum { NO_LOCAL = 0x04, AS_PUBLISHED = 0x08, RETAINED_IF_NEW = 0x10, RETAINED_NEVER = 0x20 };

/* Each text may be NULL. */
struct login {
	int version;
	const char *id;
	const char *password;
	const char *will_topic;
	const char *will;
	int keep_alive;
	const char *properties; /* in hexadecimal */
};

/* Sends nothing. */
struct peer *peer_open(const struct process *node);
/* Sends CONNECT, and leaves the answer unread. */
struct peer *peer_call(const struct process *node, const struct login *login);
/* The same, and it must be accepted. */
struct peer *peer_log_in(const struct process *node, const struct login *login);
#define peer_connect(node, ...) peer_log_in(node, &(struct login){.version = __VA_ARGS__})
void peer_close(struct peer *peer);

/* A teardown, which also stops every node. */
int peers_close_all(void **state);
/* The same, and then removes the folder of their store. */
void peers_close_and_remove(void **state, const char *folder);
#define mqtt_test(test) cmocka_unit_test_teardown(test, peers_close_all)

/* These only gather output, which is sent by the next flush, read or close. */
void peer_put_hex(struct peer *peer, const char *hex);
void peer_put_text(struct peer *peer, const char *text);
/* At QoS 1 and 2, the packet's identifier is `id`. */
void peer_put_message(struct peer *peer, int flags, int id, const char *topic, const char *payload);
void peer_put_filter(struct peer *peer, const char *filter, int options, const char *properties);
void peer_put_unsubscribe(struct peer *peer, const char *filter);
void peer_flush(struct peer *peer);

/*
 * The next packet, valid until the next call. A message is `TOPIC=PAYLOAD`, followed by ` retained`
 * and by ` #ID` if it has those. Any other is its name and its reasons in hexadecimal, such as
 * `PUBACK 87`. The end is `closed`.
 */
const char *peer_read(struct peer *peer);
#define assert_gets(peer, packet) assert_string_equal(peer_read(peer), packet)
/* All of the latest packet's body. */
const char *peer_body_in_hex(const struct peer *peer);

/* What has come before the answer to a ping, sorted and with commas between. */
const char *peer_drain(struct peer *peer);
#define assert_has_got(peer, packets) assert_string_equal(peer_drain(peer), packets)

/* These two wait for success. */
void peer_subscribe(struct peer *peer, const char *filter, int options);
void peer_publish(struct peer *peer, const char *topic, const char *payload);
