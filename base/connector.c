#include "base/connector.h"

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

static bool start(struct connector *connector, const struct addrinfo *to)
{
	connector->socket = socket(to->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (connector->socket < 0)
		return false;
	/* TCP settles its window as it connects, so the buffer's size must be set before. */
	if (connector->receive_buffer > 0)
		setsockopt(connector->socket, SOL_SOCKET, SO_RCVBUF, &connector->receive_buffer,
		           sizeof(connector->receive_buffer));
	return connect(connector->socket, to->ai_addr, to->ai_addrlen) == 0 || errno == EINPROGRESS;
}

int connector_try_next(struct connector *connector, int cause)
{
	for (; connector->untried; cause = errno) {
		const struct addrinfo *next = connector->untried;

		connector_close(connector);
		connector->untried = next->ai_next;
		if (start(connector, next))
			return 0;
	}
	return cause;
}

int connector_outcome(const struct connector *connector)
{
	int cause = 0;

	getsockopt(connector->socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof(cause)});
	return cause;
}

void connector_close(struct connector *connector)
{
	if (connector->socket >= 0)
		close(connector->socket);
	connector->socket = -1;
}
