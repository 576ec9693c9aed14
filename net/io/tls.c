#include "net/io/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

struct tls {
	SSL_CTX *context;
};

/* The first error of OpenSSL's queue, which is the cause of the others. Empties the queue. */
static const char *take_cause(void)
{
	unsigned long code = ERR_peek_error();
	const char *cause = ERR_SYSTEM_ERROR(code) ? g_strerror(ERR_GET_REASON(code))
	                                           : ERR_reason_error_string(code);

	ERR_clear_error();
	return cause ? cause : "the connection was closed";
}

static bool file_failed(GError **error, const char *what, const char *path)
{
	return error_set(error, "cannot use %s as %s, in PEM: %s", quote(path).text, what,
	                 take_cause());
}

static bool load(SSL_CTX *context, const char *certificate, const char *key,
                 const char *authorities, GError **error)
{
	if (!SSL_CTX_use_certificate_chain_file(context, certificate))
		return file_failed(error, "a certificate", certificate);
	if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(context))
		return file_failed(error, "the certificate's key", key);
	if (!authorities)
		SSL_CTX_set_default_verify_paths(context);
	else if (!SSL_CTX_load_verify_file(context, authorities))
		return file_failed(error, "the trusted certificates", authorities);
	return true;
}

struct tls *tls_new(const char *certificate, const char *key, const char *authorities,
                    GError **error)
{
	struct tls *tls = g_new(struct tls, 1);

	tls->context = SSL_CTX_new(TLS_method());
	SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
	/* Every protocol here frames its own messages, so a bare close hides nothing. */
	SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(tls->context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS |
	                                       SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	if (!load(tls->context, certificate, key, authorities, error))
		g_clear_pointer(&tls, tls_free);
	return tls;
}

void tls_free(struct tls *tls)
{
	SSL_CTX_free(tls->context);
	g_free(tls);
}

SSL *tls_session_accept(struct tls *tls)
{
	SSL *session = SSL_new(tls->context);

	SSL_set_accept_state(session);
	return session;
}

SSL *tls_session_connect(struct tls *tls, const char *host)
{
	SSL *session = SSL_new(tls->context);

	SSL_set_connect_state(session);
	SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
	SSL_set1_host(session, host);
	if (!g_hostname_is_ip_address(host))
		SSL_set_tlsext_host_name(session, host);
	return session;
}

void tls_session_attach(SSL *session, int socket)
{
	SSL_set_fd(session, socket);
}

void tls_session_free(SSL *session)
{
	SSL_free(session);
}

static enum handshake handshake_failed(const SSL *session, GError **error)
{
	long verdict = SSL_get_verify_result(session);
	int reason = ERR_GET_REASON(ERR_peek_error());
	const char *cause = take_cause();

	if (verdict != X509_V_OK) {
		error_set(error, "its certificate is not trusted (%s); check it and --tls-ca",
		          X509_verify_cert_error_string(verdict));
		return HANDSHAKE_UNTRUSTED;
	}
	if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_HTTP_REQUEST ||
	    reason == SSL_R_PACKET_LENGTH_TOO_LONG) {
		error_set(error, "it does not use TLS; give every node a --tls-cert, or none");
		return HANDSHAKE_NOT_TLS;
	}
	error_set(error, "TLS failed: %s", cause);
	return HANDSHAKE_BROKEN;
}

enum handshake tls_handshake(SSL *session, GError **error)
{
	switch (SSL_get_error(session, SSL_do_handshake(session))) {
	case SSL_ERROR_NONE:
		return HANDSHAKE_DONE;
	case SSL_ERROR_WANT_READ:
		return HANDSHAKE_WANTS_INPUT;
	case SSL_ERROR_WANT_WRITE:
		return HANDSHAKE_WANTS_ROOM;
	default:
		return handshake_failed(session, error);
	}
}

/* What a system call would return, having moved `moved` bytes before OpenSSL gave up. */
static ssize_t stopped(const SSL *session, size_t moved)
{
	int failure = errno;
	int kind = SSL_get_error(session, 0);

	ERR_clear_error();
	if (moved > 0 || kind == SSL_ERROR_ZERO_RETURN)
		return (ssize_t)moved;
	if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
		errno = EAGAIN;
	else
		errno = kind == SSL_ERROR_SYSCALL && failure && failure != EAGAIN ? failure
		                                                                  : EPROTO;
	return -1;
}

/* Takes whole records only: the socket would not announce the rest of one. */
ssize_t tls_read(SSL *session, char *bytes, size_t size)
{
	size_t moved = 0;

	for (size_t count; size - moved >= SSL3_RT_MAX_PLAIN_LENGTH; moved += count)
		if (!SSL_read_ex(session, bytes + moved, size - moved, &count))
			return stopped(session, moved);
	return (ssize_t)moved;
}

ssize_t tls_write(SSL *session, const char *bytes, size_t length)
{
	size_t moved = 0;

	for (size_t count; moved < length; moved += count)
		if (!SSL_write_ex(session, bytes + moved, length - moved, &count))
			return stopped(session, moved);
	return (ssize_t)moved;
}

void tls_end_output(SSL *session)
{
	SSL_shutdown(session);
	ERR_clear_error();
}
