/* HOST:PORT, with an IPv6 host in brackets. */
#pragma once

#include <netdb.h>
#include <stdbool.h>

struct address {
	char host[256];
	char port[sizeof("65535")];
};

struct address_text {
	char text[sizeof(struct address) + sizeof("[]:")];
};

enum address_verdict { ADDRESS_GOOD, ADDRESS_MALFORMED, ADDRESS_BAD_PORT };

enum address_verdict address_split(struct address *address, const char *text);
struct address_text address_format(const struct address *address);

/* As getaddrinfo() does, for TCP. It blocks, unless the flags have AI_NUMERICHOST. */
int address_resolve(const struct address *address, int flags, struct addrinfo **found);

/* The numeric address to which the socket is bound. */
struct address address_of_socket(int socket);

/* These recognise only numeric hosts, so "localhost" is neither. */
bool address_is_loopback(const struct address *address);
bool address_is_wildcard(const struct address *address);
