#include "base/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct tls {
	SSL_CTX *context;
	BIO_METHOD *sender;
};

/* The first error of OpenSSL's queue, which is the cause of the others. Empties the queue. */
static const char *take_cause(void)
{
	unsigned long code = ERR_peek_error();
	const char *cause = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code))
	                                           : ERR_reason_error_string(code);

	ERR_clear_error();
	return cause ? cause : "the connection was closed";
}

/* Errors that another user of OpenSSL left on this thread would be taken for a session's own. */
static void forget_errors(void)
{
	if (ERR_peek_error())
		ERR_clear_error();
}

/* OpenSSL's own socket writer would raise SIGPIPE, which a library must not do to its program. */
static int sender_write(BIO *sender, const char *bytes, int length)
{
	int socket = (int)(intptr_t)BIO_get_data(sender);
	ssize_t count = send(socket, bytes, (size_t)length, MSG_NOSIGNAL);

	BIO_clear_retry_flags(sender);
	if (count < 0 && (errno == EAGAIN || errno == EINTR))
		BIO_set_retry_write(sender);
	return (int)count;
}

static long sender_control(BIO *sender, int command, long number, void *pointer)
{
	(void)sender, (void)number, (void)pointer;
	return command == BIO_CTRL_FLUSH;
}

static bool set_up(struct tls *tls)
{
	tls->context = SSL_CTX_new(TLS_method());
	tls->sender = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "send");
	if (!tls->context || !tls->sender)
		return false;
	BIO_meth_set_write(tls->sender, sender_write);
	BIO_meth_set_ctrl(tls->sender, sender_control);
	SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
	/* Every protocol here frames its own messages, so a bare close cannot hide a cut one. */
	SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(tls->context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS |
	                                       SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	return SSL_CTX_set_app_data(tls->context, tls);
}

static bool file_failed(struct tls_fault *fault, const char *path, const char *purpose)
{
	*fault = (struct tls_fault){path, purpose, take_cause()};
	return false;
}

static bool load(SSL_CTX *context, const char *certificate, const char *key,
                 const char *authorities, struct tls_fault *fault)
{
	if (certificate && !SSL_CTX_use_certificate_chain_file(context, certificate))
		return file_failed(fault, certificate, "a certificate");
	if (certificate && (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
	                    !SSL_CTX_check_private_key(context)))
		return file_failed(fault, key, "the certificate's key");
	if (!authorities)
		return SSL_CTX_set_default_verify_paths(context);
	return SSL_CTX_load_verify_file(context, authorities) ||
	       file_failed(fault, authorities, "the trusted certificates");
}

struct tls *tls_new(const char *certificate, const char *key, const char *authorities,
                    struct tls_fault *fault)
{
	struct tls *tls = malloc(sizeof(*tls));

	*fault = (struct tls_fault){0};
	forget_errors();
	if (!tls || (set_up(tls) && load(tls->context, certificate, key, authorities, fault)))
		return tls;
	tls_free(tls);
	return NULL;
}

void tls_free(struct tls *tls)
{
	SSL_CTX_free(tls->context);
	BIO_meth_free(tls->sender);
	free(tls);
}

/* Open sessions keep the old context alive. They only borrow the sender, so that one stays. */
void tls_renew(struct tls *tls, struct tls *newer)
{
	SSL_CTX *old = tls->context;

	tls->context = newer->context;
	SSL_CTX_set_app_data(tls->context, tls);
	newer->context = old;
	tls_free(newer);
}

SSL *tls_session_accept(struct tls *tls)
{
	SSL *session = SSL_new(tls->context);

	if (session)
		SSL_set_accept_state(session);
	return session;
}

static bool expect_host(SSL *session, const char *host)
{
	return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) ||
	       (SSL_set1_host(session, host) && SSL_set_tlsext_host_name(session, host));
}

SSL *tls_session_connect(struct tls *tls, const char *host)
{
	SSL *session = SSL_new(tls->context);

	if (!session || !expect_host(session, host)) {
		SSL_free(session);
		return NULL;
	}
	SSL_set_connect_state(session);
	SSL_set_verify(session, SSL_VERIFY_PEER, NULL);
	return session;
}

bool tls_session_attach(SSL *session, int socket)
{
	const struct tls *tls = SSL_CTX_get_app_data(SSL_get_SSL_CTX(session));
	BIO *sender = BIO_new(tls->sender);

	if (!sender)
		return false;
	BIO_set_data(sender, (void *)(intptr_t)socket);
	SSL_set0_wbio(session, sender);
	return SSL_set_rfd(session, socket);
}

bool tls_session_batch(SSL *session, size_t size)
{
	BIO *sender = SSL_get_wbio(session);
	BIO *batch = BIO_new(BIO_f_buffer());

	if (!batch || BIO_set_write_buffer_size(batch, (long)size) <= 0 || !BIO_up_ref(sender)) {
		BIO_free(batch);
		return false;
	}
	SSL_set0_wbio(session, BIO_push(batch, sender));
	SSL_set_read_ahead(session, true);
	SSL_set_default_read_buffer_len(session, size);
	SSL_clear_mode(session, SSL_MODE_RELEASE_BUFFERS);
	return true;
}

void tls_session_free(SSL *session)
{
	SSL_free(session);
}

static enum handshake handshake_failed(const SSL *session, const char **cause)
{
	long verdict = SSL_get_verify_result(session);
	int reason = ERR_GET_REASON(ERR_peek_error());

	*cause = take_cause();
	if (verdict != X509_V_OK) {
		*cause = X509_verify_cert_error_string(verdict);
		return HANDSHAKE_UNTRUSTED;
	}
	if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_HTTP_REQUEST ||
	    reason == SSL_R_PACKET_LENGTH_TOO_LONG)
		return HANDSHAKE_NOT_TLS;
	return HANDSHAKE_BROKEN;
}

enum handshake tls_handshake(SSL *session, const char **cause)
{
	forget_errors();
	switch (SSL_get_error(session, SSL_do_handshake(session))) {
	case SSL_ERROR_NONE:
		return HANDSHAKE_DONE;
	case SSL_ERROR_WANT_READ:
		return HANDSHAKE_WANTS_INPUT;
	case SSL_ERROR_WANT_WRITE:
		return HANDSHAKE_WANTS_ROOM;
	default:
		return handshake_failed(session, cause);
	}
}

/* OpenSSL has stopped after `moved` bytes. Returns what read() or write() would, with errno. */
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

/* Takes whole records only, as poll() cannot see a remainder that waits inside OpenSSL. */
ssize_t tls_read(SSL *session, char *bytes, size_t size)
{
	size_t moved = 0;

	forget_errors();
	for (size_t count; size - moved >= SSL3_RT_MAX_PLAIN_LENGTH; moved += count) {
		/* Reading ahead has already taken all that the socket had. */
		if (moved > 0 && SSL_get_read_ahead(session) && !tls_has_unread(session))
			break;
		if (!SSL_read_ex(session, bytes + moved, size - moved, &count))
			return stopped(session, moved);
	}
	return (ssize_t)moved;
}

ssize_t tls_write(SSL *session, const char *bytes, size_t length)
{
	size_t moved = 0;

	forget_errors();
	for (size_t count; moved < length; moved += count)
		if (!SSL_write_ex(session, bytes + moved, length - moved, &count))
			return stopped(session, moved);
	BIO *output = SSL_get_wbio(session);

	return BIO_flush(output) > 0 || BIO_should_retry(output) ? (ssize_t)moved : -1;
}

bool tls_has_unsent(const SSL *session)
{
	return BIO_wpending(SSL_get_wbio(session)) > 0;
}

bool tls_has_unread(const SSL *session)
{
	return SSL_has_pending(session);
}

uint64_t tls_bytes_received(const SSL *session)
{
	return BIO_number_read(SSL_get_rbio(session));
}

void tls_end_output(SSL *session)
{
	SSL_shutdown(session);
	ERR_clear_error();
}
