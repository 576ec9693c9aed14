#include "bench/nodes/loopback.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glib-unix.h>
#include <netinet/tcp.h>

static struct sockaddr_in address_of(int port)
{
	return (struct sockaddr_in){.sin_family = AF_INET,
	                            .sin_port = htons((uint16_t)port),
	                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

bool loopback_open(struct loopback *connection, int port, SSL_CTX *tls, GError **error)
{
	struct sockaddr_in address = address_of(port);

	*connection = (struct loopback){.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
	if (connection->socket < 0 ||
	    connect(connection->socket, (void *)&address, sizeof(address)))
		return error_set(error, "cannot connect to port %d: %s", port, g_strerror(errno));
	setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	if (tls) {
		connection->tls = SSL_new(tls);
		if (!SSL_set_fd(connection->tls, connection->socket) ||
		    SSL_connect(connection->tls) != 1)
			return error_set(error, "no TLS at port %d", port);
	}
	return g_unix_set_fd_nonblocking(connection->socket, TRUE, error);
}

/*
 * Closes with a reset. A normal close would leave thousands of ports in TIME_WAIT, and the next run
 * would be short of them.
 */
void loopback_close(struct loopback *connection)
{
	struct linger reset = {.l_onoff = 1};

	SSL_free(connection->tls);
	if (connection->socket >= 0) {
		setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
		close(connection->socket);
	}
	*connection = (struct loopback){.socket = -1};
}

static ssize_t moved(const struct loopback *connection, ssize_t count)
{
	if (count > 0)
		return count;
	if (!connection->tls)
		return count < 0 && errno == EAGAIN ? 0 : -1;
	int cause = SSL_get_error(connection->tls, (int)count);

	return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

ssize_t loopback_read(struct loopback *connection, char *bytes, size_t size)
{
	return moved(connection, connection->tls ? SSL_read(connection->tls, bytes, (int)size)
	                                         : recv(connection->socket, bytes, size, 0));
}

ssize_t loopback_write(struct loopback *connection, const char *bytes, size_t length)
{
	return moved(connection, connection->tls ? SSL_write(connection->tls, bytes, (int)length)
	                                         : send(connection->socket, bytes, length, 0));
}

int loopback_free_port(void)
{
	struct sockaddr_in address = address_of(0);
	socklen_t size = sizeof(address);
	int holder = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(holder, (void *)&address, size) == 0)
		getsockname(holder, (void *)&address, &size);
	close(holder);
	return ntohs(address.sin_port);
}
