#include "base/address.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Spelled out, as isalnum() would follow the locale of a program that links the library. */
#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"

enum address_verdict address_split(struct address *address, const char *text)
{
	const char *colon = strrchr(text, ':');
	size_t length = colon ? (size_t)(colon - text) : 0;
	bool has_brackets = length >= 2 && text[0] == '[' && colon[-1] == ']';
	const char *host = text + has_brackets;

	length -= has_brackets ? 2 : 0;
	if (length == 0 || length >= sizeof(address->host) ||
	    strspn(host, has_brackets ? HOST_CHARACTERS ":%" : HOST_CHARACTERS) < length)
		return ADDRESS_MALFORMED;
	const char *digits = colon + 1;
	unsigned long port = strtoul(digits, NULL, 10);

	if (!*digits || digits[strspn(digits, DIGITS)] || port > UINT16_MAX)
		return ADDRESS_BAD_PORT;
	snprintf(address->host, sizeof(address->host), "%.*s", (int)length, host);
	snprintf(address->port, sizeof(address->port), "%u", (uint16_t)port);
	return ADDRESS_GOOD;
}

struct address_text address_format(const struct address *address)
{
	struct address_text formatted;

	snprintf(formatted.text, sizeof(formatted.text),
	         strchr(address->host, ':') ? "[%s]:%s" : "%s:%s", address->host, address->port);
	return formatted;
}

int address_resolve(const struct address *address, int flags, struct addrinfo **found)
{
	struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};

	return getaddrinfo(address->host, address->port, &hints, found);
}

struct address address_of_socket(int socket)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	struct address address = {0};

	if (getsockname(socket, (struct sockaddr *)&bound, &size) == 0)
		getnameinfo((struct sockaddr *)&bound, size, address.host, sizeof(address.host),
		            address.port, sizeof(address.port), NI_NUMERICHOST | NI_NUMERICSERV);
	return address;
}

bool address_is_loopback(const struct address *address)
{
	const char *host = address->host;

	return !strncmp(host, "127.", strlen("127.")) || !strcmp(host, "::1") ||
	       !strncmp(host, "::ffff:127.", strlen("::ffff:127."));
}

bool address_is_wildcard(const struct address *address)
{
	return !strcmp(address->host, "0.0.0.0") || !strcmp(address->host, "::");
}
