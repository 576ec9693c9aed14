/* /ws: the handshake of RFC 6455, section 4.2, after which net/websocket/ has the connection. */
#include "net/http/reply.h"
#include "net/http/routes.h"
#include "net/websocket/websocket.h"

#include <openssl/sha.h>

#define VERSION "13"
#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum { KEY_LENGTH = 24 }; /* 16 bytes in base64 */

static bool check_handshake(struct exchange *exchange)
{
	const struct http_request *request = &exchange->request;

	if (request->method != HTTP_GET || !request->asks_for_upgrade ||
	    g_ascii_strcasecmp(http_request_header(request, HEADER_UPGRADE), "websocket") != 0 ||
	    strcmp(http_request_header(request, HEADER_WEBSOCKET_VERSION), VERSION) != 0) {
		http_reply_add_header(exchange, "Upgrade", "websocket");
		http_reply_add_header(exchange, "Sec-WebSocket-Version", VERSION);
		return http_reply_error(exchange, HTTP_STATUS_UPGRADE_REQUIRED,
		                        "/ws takes WebSocket, version " VERSION
		                        "; a proxy must use "
		                        "HTTP/1.1, and pass on Upgrade and Connection");
	}
	return strlen(http_request_header(request, HEADER_WEBSOCKET_KEY)) == KEY_LENGTH ||
	       http_reply_error(exchange, HTTP_STATUS_BAD_REQUEST,
	                        "Sec-WebSocket-Key must be 16 bytes in base64");
}

static void reply_with_proof(struct exchange *exchange)
{
	g_autofree char *key = g_strconcat(
		http_request_header(&exchange->request, HEADER_WEBSOCKET_KEY), KEY_SUFFIX, NULL);
	unsigned char digest[SHA_DIGEST_LENGTH];
	g_autofree char *proof = g_base64_encode(
		SHA1((const unsigned char *)key, strlen(key), digest), sizeof(digest));

	http_reply_add_header(exchange, "Upgrade", "websocket");
	http_reply_add_header(exchange, "Connection", "Upgrade");
	http_reply_add_header(exchange, "Sec-WebSocket-Accept", proof);
	exchange->request.keeps_connection = true;
	http_reply_start(exchange, HTTP_STATUS_SWITCHING_PROTOCOLS);
}

void route_get_websocket(struct exchange *exchange)
{
	const struct http_request *request = &exchange->request;
	struct websocket_options options = {
		.is_observer = http_request_has_flag(request, "observer"),
		.wants_details = http_request_has_flag(request, "details"),
	};
	g_autoptr(GError) error = NULL;

	if (!check_handshake(exchange))
		return;
	if (!route_read_pace(exchange, &options.pace, &error)) {
		http_reply_refusal(exchange, error);
		return;
	}
	reply_with_proof(exchange);
	exchange->is_handed_over = true;
	websocket_accept(exchange->site->websockets, exchange->connection, &options);
}
