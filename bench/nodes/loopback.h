/* A connection to a loopback port, plain or under TLS, that blocks only while it opens. */
#pragma once

#include "common/error.h"

#include <openssl/ssl.h>

struct loopback {
	int socket; /* -1 when closed */
	SSL *tls;
};

/* `tls` may be NULL. The connection needs closing even if this fails. */
bool loopback_open(struct loopback *connection, int port, SSL_CTX *tls, GError **error);
void loopback_close(struct loopback *connection);

/* Both return how many bytes have moved, which may be none, or -1 if the connection is broken. */
ssize_t loopback_read(struct loopback *connection, char *bytes, size_t size);
ssize_t loopback_write(struct loopback *connection, const char *bytes, size_t length);

/* A loopback port that was free just now. */
int loopback_free_port(void);
