#include "net/io/address.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_host(const char *text, size_t length, const char *punctuation)
{
	for (size_t i = 0; i < length; i++)
		if (!g_ascii_isalnum(text[i]) && !strchr(punctuation, text[i]))
			return false;
	return length > 0;
}

bool address_parse(struct address *address, const char *text, GError **error)
{
	const char *colon = strrchr(text, ':');
	size_t length = colon ? (size_t)(colon - text) : 0;
	bool has_brackets = length >= 2 && text[0] == '[' && colon[-1] == ']';
	const char *host = text + has_brackets;
	guint64 port;

	length -= has_brackets ? 2 : 0;
	if (length >= sizeof(address->host) || !is_host(host, length, has_brackets ? ":.%" : ".-_"))
		return error_set(error,
		                 "%s is not an address; write HOST:PORT, like 127.0.0.1:7400 or "
		                 "[::1]:7400",
		                 quote(text).text);
	if (!g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
		return error_set(error, "the port of %s is not a number from 0 to 65535",
		                 quote(text).text);
	g_strlcpy(address->host, host, length + 1);
	snprintf(address->port, sizeof(address->port), "%u", (uint16_t)port);
	return true;
}

char *address_format(const struct address *address)
{
	return g_strdup_printf(strchr(address->host, ':') ? "[%s]:%s" : "%s:%s", address->host,
	                       address->port);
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
	return g_str_has_prefix(address->host, "127.") || !strcmp(address->host, "::1");
}

bool address_is_wildcard(const struct address *address)
{
	return !strcmp(address->host, "0.0.0.0") || !strcmp(address->host, "::");
}
