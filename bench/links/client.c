#include "bench/links/client.h"

#include "bench/support/harness.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

enum { CONNECT_ATTEMPTS = 1000, ATTEMPT_MICROSECONDS = 10000, READ_SIZE = 65536 };

struct client {
	struct client_options options;
	struct bufferevent *stream;
	GString *input;
	GString *output;
};

/* A frame does not say where its item's name ends: at a tolerance, a delimiter or the payload. */
static struct span item_of(const struct frame *frame)
{
	const char *end = frame->channel;

	while (end < frame->payload.bytes && !strchr("@\r\"", *end))
		end++;
	return (struct span){frame->channel, (size_t)(end - frame->channel)};
}

static void take_frame(const struct client *client, const struct frame *frame)
{
	GError *error = NULL;

	if (frame->kind == FRAME_ERROR)
		error_set(&error, "a server refused: %.*s", (int)frame->payload.length,
		          frame->payload.bytes);
	harness_check(error);
	if (frame->kind == FRAME_MESSAGE)
		client->options.on_value(client->options.context, item_of(frame), frame->payload);
}

static void on_input(struct bufferevent *stream, void *context)
{
	struct client *client = context;
	char bytes[READ_SIZE];
	struct frame frame;

	for (size_t length; (length = bufferevent_read(stream, bytes, sizeof(bytes))) > 0;)
		g_string_append_len(client->input, bytes, (gssize)length);
	const char *cursor = client->input->str, *end = cursor + client->input->len, *next;

	while (cursor < end && (next = client->options.protocol->read(cursor, end, &frame))) {
		take_frame(client, &frame);
		cursor = next;
	}
	g_string_erase(client->input, 0, cursor - client->input->str);
}

static void on_event(struct bufferevent *stream, short what, void *context)
{
	(void)stream;
	(void)context;
	harness_require(what == BEV_EVENT_CONNECTED, "a server hung up on a client; try --logs");
}

static int dial(const char *host, int port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
	                              .sin_port = htons((uint16_t)port),
	                              .sin_addr.s_addr = inet_addr(host)};
	int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	harness_require(descriptor >= 0, "cannot make a socket");
	for (int attempt = 1; connect(descriptor, (void *)&address, sizeof(address)); attempt++) {
		harness_require(attempt < CONNECT_ATTEMPTS, "a server does not listen; try --logs");
		g_usleep(ATTEMPT_MICROSECONDS);
	}
	setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	evutil_make_socket_nonblocking(descriptor);
	return descriptor;
}

static void send_output(struct client *client)
{
	bufferevent_write(client->stream, client->output->str, client->output->len);
	g_string_truncate(client->output, 0);
}

struct client *client_connect(struct event_base *events, const struct client_options *options)
{
	struct client *client = g_new(struct client, 1);
	int descriptor = dial(options->host, options->port);

	*client = (struct client){*options, NULL, g_string_new(NULL), g_string_new(NULL)};
	if (options->uses_tls)
		client->stream = bufferevent_openssl_socket_new(
			events, descriptor, SSL_new(SSL_CTX_new(TLS_client_method())),
			BUFFEREVENT_SSL_CONNECTING, 0);
	else
		client->stream = bufferevent_socket_new(events, descriptor, 0);
	bufferevent_setcb(client->stream, on_input, NULL, on_event, client);
	bufferevent_enable(client->stream, EV_READ);
	options->protocol->greet(client->output);
	send_output(client);
	return client;
}

void client_subscribe(struct client *client, const GPtrArray *channels)
{
	for (guint i = 0; i < channels->len; i++)
		client->options.protocol->subscribe(client->output, channels->pdata[i]);
	send_output(client);
}

void client_publish(struct client *client, const char *item, const char *value)
{
	client->options.protocol->publish(client->output, span_of(item), span_of(value));
	send_output(client);
}
