#include "tests/net/wire.h"

#include "tests/support/loopback.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 20, BATCH = 10000 };

struct wire {
	int socket;
	BIO *stream;
	GString *reply;
};

static GList *open_wires;

static struct wire *wire_new(const struct process *node, BIO *tls)
{
	struct wire *wire = g_new(struct wire, 1);

	wire->socket = loopback_connect(node->listen);
	wire->stream = BIO_new_socket(wire->socket, BIO_CLOSE);
	if (tls)
		wire->stream = BIO_push(tls, wire->stream);
	wire->stream = BIO_push(BIO_new(BIO_f_buffer()), wire->stream);
	wire->reply = g_string_new("");
	open_wires = g_list_prepend(open_wires, wire);
	return wire;
}

struct wire *wire_open(const struct process *node)
{
	return wire_new(node, NULL);
}

struct wire *wire_open_tls(const struct process *node)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	BIO *tls = BIO_new_ssl(context, true);

	SSL_CTX_free(context);
	return wire_new(node, tls);
}

void wire_close(struct wire *wire)
{
	open_wires = g_list_remove(open_wires, wire);
	BIO_free_all(wire->stream);
	g_string_free(wire->reply, TRUE);
	g_free(wire);
}

void wire_close_all(void)
{
	while (open_wires)
		wire_close(open_wires->data);
}

bool wire_write(struct wire *wire, const char *bytes, size_t length)
{
	for (size_t count; length > 0; bytes += count, length -= count)
		if (!BIO_write_ex(BIO_next(wire->stream), bytes, length, &count))
			return false;
	return true;
}

static G_GNUC_PRINTF(2, 0) void send_line(struct wire *wire, const char *format, va_list arguments)
{
	g_autoptr(GString) command = g_string_new("");

	g_string_vprintf(command, format, arguments);
	g_string_append(command, "\r\n");
	assert_true(wire_write(wire, command->str, command->len));
}

void wire_send(struct wire *wire, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_line(wire, format, arguments);
	va_end(arguments);
}

const char *wire_ask(struct wire *wire, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_line(wire, format, arguments);
	va_end(arguments);
	return wire_read(wire);
}

void wire_end_output(struct wire *wire)
{
	shutdown(wire->socket, SHUT_WR);
}

static void read_bulk(struct wire *wire, long length)
{
	size_t start = wire->reply->len;

	g_string_set_size(wire->reply, start + length + 2);
	assert_int_equal(BIO_read(wire->stream, wire->reply->str + start, length + 2), length + 2);
	assert_memory_equal(wire->reply->str + start + length, "\r\n", 2);
	g_string_truncate(wire->reply, start + length);
}

static void read_reply(struct wire *wire);

static void read_elements(struct wire *wire, long count, const char *brackets)
{
	g_string_append_c(wire->reply, brackets[0]);
	for (long i = 0; i < count; i++) {
		if (i > 0)
			g_string_append_c(wire->reply, ' ');
		read_reply(wire);
	}
	g_string_append_c(wire->reply, brackets[1]);
}

static void read_reply(struct wire *wire)
{
	char line[2048];
	int length = BIO_gets(wire->stream, line, sizeof(line));

	if (length <= 0) {
		if (BIO_should_retry(wire->stream))
			fail_msg("no reply came");
		g_string_append(wire->reply, "closed");
		return;
	}
	assert_true(g_str_has_suffix(line, "\r\n"));
	line[length - 2] = '\0';
	long number = strtol(line + 1, NULL, 10);

	if (line[0] == '_' || !strcmp(line, "$-1"))
		g_string_append(wire->reply, "null");
	else if (line[0] == '$')
		read_bulk(wire, number);
	else if (line[0] == '*' || line[0] == '>')
		read_elements(wire, number, line[0] == '*' ? "[]" : "<>");
	else if (line[0] == '%')
		read_elements(wire, 2 * number, "{}");
	else if (strchr("+-:", line[0]))
		g_string_append(wire->reply, line + (line[0] == '+'));
	else
		fail_msg("\"%s\" is not RESP", line);
}

const char *wire_read(struct wire *wire)
{
	g_string_truncate(wire->reply, 0);
	read_reply(wire);
	return wire->reply->str;
}

void wire_await_answer(struct wire *wire, const char *command, const char *text)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_USEC_PER_SEC;

	while (!strstr(wire_ask(wire, "%s", command), text)) {
		if (g_get_monotonic_time() > deadline)
			fail_msg("%s never gave \"%s\", but %s", command, text, wire->reply->str);
		g_usleep(2000);
	}
}

struct wire *wire_open_as(const struct process *node, const char *token)
{
	struct wire *wire = wire_open(node);

	assert_string_equal(wire_ask(wire, "AUTH %s", token), "OK");
	return wire;
}

struct wire *wire_subscribe(const struct process *node, const char *channel)
{
	struct wire *wire = wire_open(node);

	assert_contains(wire_ask(wire, "SUBSCRIBE %s", channel), "[subscribe ");
	return wire;
}

const char *wire_read_value(struct wire *wire)
{
	assert_contains(wire_read(wire), "message ");
	g_string_truncate(wire->reply, wire->reply->len - 1);
	return strrchr(wire->reply->str, ' ') + 1;
}

void wire_await_value(struct wire *wire, const char *value)
{
	while (strcmp(wire_read_value(wire), value) != 0)
		continue;
}

void wire_publish(struct wire *wire, const char *item, const char *values)
{
	g_auto(GStrv) each = g_strsplit(values, " ", -1);

	for (char **value = each; *value; value++)
		assert_int_equal(wire_ask(wire, "PUBLISH %s %s", item, *value)[0], ':');
}

void wire_publish_range(struct wire *wire, const char *item, long first, long last)
{
	g_autoptr(GString) commands = g_string_new("");

	while (first <= last) {
		long count = MIN(last - first + 1, BATCH);
		char command[128];

		g_string_truncate(commands, 0);
		for (long i = 0; i < count; i++)
			g_string_append_len(commands, command,
			                    sprintf(command, "PUBLISH %s %ld\n", item, first++));
		assert_true(wire_write(wire, commands->str, commands->len));
		for (long i = 0; i < count; i++)
			assert_int_equal(wire_read(wire)[0], ':');
	}
}
