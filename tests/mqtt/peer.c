#include "tests/mqtt/peer.h"

#include "tests/mqtt/coding.h"
#include "tests/support/loopback.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

struct peer {
	int socket;
	bool has_properties;
	GString *output, *body, *text;
};

static GList *open_peers;

struct peer *peer_open(const struct process *node)
{
	struct peer peer = {loopback_connect(node->mqtt), false, g_string_new(""), g_string_new(""),
	                    g_string_new("")};

	open_peers = g_list_prepend(open_peers, g_memdup2(&peer, sizeof(peer)));
	return open_peers->data;
}

void peer_flush(struct peer *peer)
{
	for (ssize_t count; peer->output->len > 0; g_string_erase(peer->output, 0, count))
		if ((count = send(peer->socket, peer->output->str, peer->output->len,
		                  MSG_NOSIGNAL)) < 0)
			return;
}

void peer_close(struct peer *peer)
{
	peer_flush(peer);
	close(peer->socket);
	open_peers = g_list_remove(open_peers, peer);
	g_string_free(peer->output, TRUE);
	g_string_free(peer->body, TRUE);
	g_string_free(peer->text, TRUE);
	g_free(peer);
}

int peers_close_all(void **state)
{
	while (open_peers)
		peer_close(open_peers->data);
	return nodes_stop_all(state);
}

void peers_close_and_remove(void **state, const char *folder)
{
	peers_close_all(state);
	g_auto(outcome) removal = process_run(WORDS("rm", "-r", folder), NULL);

	assert_int_equal(removal.status, 0);
}

static void append_hex(GString *out, const char *hex)
{
	for (; *hex; hex += *hex == ' ' ? 1 : 2)
		if (*hex != ' ')
			g_string_append_c(out, g_ascii_xdigit_value(hex[0]) << 4 |
			                               g_ascii_xdigit_value(hex[1]));
}

static void append_properties(const struct peer *peer, GString *out, const char *hex)
{
	g_autoptr(GString) bytes = g_string_new("");

	append_hex(bytes, hex ? hex : "");
	if (peer->has_properties)
		g_string_append_len(g_string_append_c(out, bytes->len), bytes->str,
		                    (gssize)bytes->len);
}

void peer_put_hex(struct peer *peer, const char *hex)
{
	append_hex(peer->output, hex);
}

void peer_put_text(struct peer *peer, const char *text)
{
	g_string_append(peer->output, text);
}

struct peer *peer_call(const struct process *node, const struct login *login)
{
	struct peer *peer = peer_open(node);
	g_autoptr(GString) body = g_string_new("");

	peer->has_properties = login->version == V5;
	encode_text(body, span_of("MQTT"));
	g_string_append_c(body, login->version);
	g_string_append_c(body, 0x02 | (login->will ? 0x04 : 0) | (login->password ? 0xc0 : 0));
	encode_short(body, login->keep_alive);
	append_properties(peer, body, login->properties);
	encode_text(body, span_of(login->id ? login->id : ""));
	if (login->will) {
		append_properties(peer, body, NULL);
		encode_text(body, span_of(login->will_topic));
		encode_text(body, span_of(login->will));
	}
	if (login->password) {
		encode_text(body, span_of("user"));
		encode_text(body, span_of(login->password));
	}
	encode_packet(peer->output, 0x10, body);
	return peer;
}

struct peer *peer_log_in(const struct process *node, const struct login *login)
{
	struct peer *peer = peer_call(node, login);

	assert_gets(peer, "CONNACK 00");
	return peer;
}

void peer_put_message(struct peer *peer, int flags, int id, const char *topic, const char *payload)
{
	g_autoptr(GString) body = g_string_new("");

	encode_text(body, span_of(topic));
	if (flags & (QOS_1 | QOS_2))
		encode_short(body, id);
	append_properties(peer, body, NULL);
	encode_packet(peer->output, 0x30 | flags, g_string_append(body, payload));
}

static GString *start_filter(const struct peer *peer, const char *filter, const char *properties)
{
	GString *body = g_string_new_len("\0\1", 2);

	append_properties(peer, body, properties);
	encode_text(body, span_of(filter));
	return body;
}

void peer_put_filter(struct peer *peer, const char *filter, int options, const char *properties)
{
	g_autoptr(GString) body = start_filter(peer, filter, properties);

	encode_packet(peer->output, 0x82, g_string_append_c(body, options));
}

void peer_put_unsubscribe(struct peer *peer, const char *filter)
{
	g_autoptr(GString) body = start_filter(peer, filter, NULL);

	encode_packet(peer->output, 0xa2, body);
}

static bool receive(const struct peer *peer, void *bytes, size_t length)
{
	ssize_t count = length > 0 ? recv(peer->socket, bytes, length, MSG_WAITALL) : 0;

	if (count < 0 && errno == EAGAIN)
		fail_msg("the node sent nothing");
	return count == (ssize_t)length;
}

static void describe_message(struct peer *peer, uint8_t first)
{
	struct decoded_message message = decode_message(
		(struct span){peer->body->str, peer->body->len}, peer->has_properties);

	assert_int_equal(first & ~RETAIN, 0x30);
	g_string_printf(peer->text, "%.*s=%.*s%s", (int)message.topic.length, message.topic.bytes,
	                (int)message.payload.length, message.payload.bytes,
	                first & RETAIN ? " retained" : "");
	if (message.subscription_id)
		g_string_append_printf(peer->text, " #%zu", message.subscription_id);
}

static void describe_other(struct peer *peer, uint8_t first)
{
	static const char *const names[16] = {
		[2] = "CONNACK", [4] = "PUBACK",    [5] = "PUBREC",    [7] = "PUBCOMP",
		[9] = "SUBACK",  [11] = "UNSUBACK", [13] = "PINGRESP", [14] = "DISCONNECT"};
	struct span rest = {peer->body->str, peer->body->len};
	bool has_list = first == 0x90 || first == 0xb0;

	assert_true(names[first >> 4] && !(first & 0x0f));
	g_string_assign(peer->text, names[first >> 4]);
	rest = span_after(rest, first >= 0xd0 ? 0 : first == 0x20 ? 1 : 2);
	if (has_list && peer->has_properties)
		decode_properties(&rest);
	for (size_t i = 0; i < (has_list ? rest.length : MIN(rest.length, 1)); i++)
		g_string_append_printf(peer->text, " %02x", (uint8_t)rest.bytes[i]);
}

const char *peer_read(struct peer *peer)
{
	uint8_t first, byte = 0x80;
	size_t length = 0;

	peer_flush(peer);
	if (!receive(peer, &first, 1))
		return "closed";
	for (int shift = 0; byte & 0x80; shift += 7) {
		assert_true(receive(peer, &byte, 1));
		length |= (size_t)(byte & 0x7f) << shift;
	}
	assert_true(receive(peer, g_string_set_size(peer->body, length)->str, length));
	(first >> 4 == 3 ? describe_message : describe_other)(peer, first);
	return peer->text->str;
}

const char *peer_body_in_hex(const struct peer *peer)
{
	g_string_truncate(peer->text, 0);
	for (size_t i = 0; i < peer->body->len; i++)
		g_string_append_printf(peer->text, "%02x", (uint8_t)peer->body->str[i]);
	return peer->text->str;
}

/* The second ping comes after any work that the node had left for the end of the first's turn. */
const char *peer_drain(struct peer *peer)
{
	GList *packets = NULL;

	for (int ping = 0; ping < 2; ping++) {
		peer_put_hex(peer, "c0 00");
		for (const char *packet; strcmp(packet = peer_read(peer), "PINGRESP") != 0;) {
			assert_string_not_equal(packet, "closed");
			packets = g_list_insert_sorted(packets, g_strdup(packet),
			                               (GCompareFunc)strcmp);
		}
	}
	g_string_truncate(peer->text, 0);
	for (const GList *each = packets; each; each = each->next)
		g_string_append_printf(peer->text, "%s%s", each->prev ? ", " : "",
		                       (char *)each->data);
	g_list_free_full(packets, g_free);
	return peer->text->str;
}

void peer_subscribe(struct peer *peer, const char *filter, int options)
{
	peer_put_filter(peer, filter, options, NULL);
	assert_gets(peer, "SUBACK 00");
}

void peer_publish(struct peer *peer, const char *topic, const char *payload)
{
	peer_put_message(peer, QOS_1, 1, topic, payload);
	assert_gets(peer, "PUBACK");
}
