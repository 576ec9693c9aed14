#include "tests/support/loopback.h"

#include "common/address.h"
#include "tests/support/testing.h"

#include <netinet/tcp.h>

enum { PATIENCE_SECONDS = 20, RECEIVE_BUFFER = 64 * 1024 };

int loopback_connect(const char *address)
{
	struct timeval patience = {PATIENCE_SECONDS, 0};
	struct address parsed;
	struct addrinfo *found;

	assert_true(address_parse(&parsed, address, NULL));
	assert_int_equal(address_resolve(&parsed, AI_NUMERICHOST, &found), 0);
	int connection = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(connection, SOL_SOCKET, SO_RCVBUF, &(int){RECEIVE_BUFFER}, sizeof(int));
	setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	assert_int_equal(connect(connection, found->ai_addr, found->ai_addrlen), 0);
	freeaddrinfo(found);
	return connection;
}
