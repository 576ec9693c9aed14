/* TLS on sockets that never block. No call raises SIGPIPE. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A certificate, and whom to trust. It must outlive its sessions. */
struct tls;
struct ssl_st;

/* Which file could not be used, as what, and why. All are NULL if memory ran out. */
struct tls_fault {
	const char *path;
	const char *purpose;
	const char *cause;
};

/*
 * The files are PEM. A client passes NULL for the certificate and the key. With NULL for
 * `authorities`, those of the system are trusted. Returns NULL, and sets *fault, if it fails.
 */
struct tls *tls_new(const char *certificate, const char *key, const char *authorities,
                    struct tls_fault *fault);
void tls_free(struct tls *tls);
/* New sessions use the certificates of `newer`, which this frees. Those that are open go on. */
void tls_renew(struct tls *tls, struct tls *newer);

/* These return NULL, or false, only when memory has run out. */
struct ssl_st *tls_session_accept(struct tls *tls);
/* The peer must show a trusted certificate for the host, which is a name or an IP address. */
struct ssl_st *tls_session_connect(struct tls *tls, const char *host);
bool tls_session_attach(struct ssl_st *session, int socket);

/*
 * After attaching: lets one system call move up to `size` bytes of records, in memory that the
 * session keeps. Its owner must then heed tls_has_unread() and tls_has_unsent().
 */
bool tls_session_batch(struct ssl_st *session, size_t size);

/* The session may be NULL. */
void tls_session_free(struct ssl_st *session);

enum handshake {
	HANDSHAKE_DONE,
	HANDSHAKE_WANTS_INPUT,
	HANDSHAKE_WANTS_ROOM,
	HANDSHAKE_BROKEN,
	HANDSHAKE_NOT_TLS,
	HANDSHAKE_UNTRUSTED,
};

/* The last three results come with a cause. */
enum handshake tls_handshake(struct ssl_st *session, const char **cause);

/*
 * As read() and write(), with `size` at least 16 KiB. After EAGAIN, a write must be repeated with
 * the same bytes or more.
 */
ssize_t tls_read(struct ssl_st *session, char *bytes, size_t size);
ssize_t tls_write(struct ssl_st *session, const char *bytes, size_t length);
/* After a read that gave bytes: whether to read again without waiting for the socket. */
bool tls_has_unread(const struct ssl_st *session);
/* Whether to write again once the socket has room, even if with no bytes. */
bool tls_has_unsent(const struct ssl_st *session);
/* All the bytes that have come from the socket, whether or not they made a whole record. */
uint64_t tls_bytes_received(const struct ssl_st *session);
/* Tells the peer that nothing more follows. */
void tls_end_output(struct ssl_st *session);
