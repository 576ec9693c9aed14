#include "tests/conversation/sandbox.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

static nanos now = 1000 * SECOND;
static bool is_own_port[UINT16_MAX + 1];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(getaddrinfo) __real_getaddrinfo, __wrap_getaddrinfo;
int __real_connect(int socket, const struct sockaddr *address, socklen_t length);
int __wrap_connect(int socket, const struct sockaddr *address, socklen_t length);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	if (clock != CLOCK_BOOTTIME)
		return __real_clock_gettime(clock, time);
	*time = (struct timespec){now / SECOND, now % SECOND};
	return 0;
}

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                       struct addrinfo **found)
{
	struct addrinfo numeric = *hints;

	numeric.ai_flags |= AI_NUMERICHOST;
	return __real_getaddrinfo(host, port, &numeric, found);
}

int __wrap_connect(int socket, const struct sockaddr *address, socklen_t length)
{
	const struct sockaddr_in *to = (const struct sockaddr_in *)address;

	if (address->sa_family == AF_INET && to->sin_addr.s_addr == htonl(INADDR_LOOPBACK) &&
	    is_own_port[ntohs(to->sin_port)])
		return __real_connect(socket, address, length);
	errno = ECONNREFUSED;
	return -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

void sandbox_pass_time(nanos duration)
{
	now += duration;
}

static struct sockaddr_in loopback(uint16_t port)
{
	return (struct sockaddr_in){.sin_family = AF_INET,
	                            .sin_port = htons(port),
	                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static uint16_t port_of(int listener)
{
	struct sockaddr_in address = {0};

	g_assert_no_errno(
		getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}));
	return ntohs(address.sin_port);
}

int sandbox_listen(void)
{
	struct sockaddr_in address = loopback(0);
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);

	g_assert_no_errno(bind(listener, (struct sockaddr *)&address, sizeof(address)));
	g_assert_no_errno(listen(listener, SOMAXCONN));
	is_own_port[port_of(listener)] = true;
	return listener;
}

void sandbox_stop_listening(int listener)
{
	is_own_port[port_of(listener)] = false;
	close(listener);
}

char *sandbox_address(int listener)
{
	return g_strdup_printf("127.0.0.1:%u", port_of(listener));
}

/* Closing resets the connection, or a fuzzer would leave every port in TIME_WAIT. */
static void endpoint_init(struct endpoint *endpoint, int socket)
{
	const struct linger reset = {.l_onoff = true};

	setsockopt(socket, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
	*endpoint = (struct endpoint){socket, g_string_new(NULL)};
}

bool endpoint_accept(struct endpoint *endpoint, int listener)
{
	int socket = accept(listener, NULL, NULL);

	if (socket >= 0)
		endpoint_init(endpoint, socket);
	return socket >= 0;
}

void endpoint_connect(struct endpoint *endpoint, const char *address)
{
	struct sockaddr_in to = loopback((uint16_t)strtol(strrchr(address, ':') + 1, NULL, 10));

	endpoint_init(endpoint, socket(AF_INET, SOCK_STREAM, 0));
	/* libFuzzer's alarm may interrupt the call, but the connection is still made. */
	if (__real_connect(endpoint->socket, (struct sockaddr *)&to, sizeof(to)) != 0)
		g_assert_cmpint(errno, ==, EINTR);
}

void endpoint_close(struct endpoint *endpoint)
{
	close(endpoint->socket);
	g_string_free(endpoint->unsent, true);
}

gssize endpoint_send(struct endpoint *endpoint, size_t most)
{
	GString *unsent = endpoint->unsent;

	if (unsent->len == 0)
		return 0;
	gssize count = send(endpoint->socket, unsent->str, MIN(unsent->len, most),
	                    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (count < 0)
		return errno == EAGAIN ? 0 : -1;
	g_string_erase(unsent, 0, count);
	return count;
}

gssize endpoint_receive(struct endpoint *endpoint, GString *received)
{
	static char bytes[READ_SIZE];
	gssize count = recv(endpoint->socket, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (count <= 0)
		return count < 0 && errno == EAGAIN ? 0 : -1;
	g_string_append_len(received, bytes, count);
	return count;
}
