/* The files of dashboard/, and nearcast.js, which the build turns into arrays. */
#include "net/http/reply.h"
#include "net/http/routes.h"

/* The dashboard may load from and connect to this node only, and may not parse strings as HTML. */
#define POLICY                                                                              \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
	"require-trusted-types-for 'script'"

#define TYPE_css "text/css; charset=utf-8"
#define TYPE_html "text/html; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

static const struct asset {
	const char *path;
	const char *type;
	const unsigned char *text; /* ends with a NUL */
} assets[] = {
#include "dashboard.inc"
};

static const struct asset *asset_find(const char *path)
{
	for (size_t i = 0; i < G_N_ELEMENTS(assets); i++)
		if (!strcmp(path, assets[i].path))
			return &assets[i];
	return NULL;
}

bool route_is_asset(const char *path)
{
	return asset_find(path);
}

void route_get_assets(struct exchange *exchange)
{
	const struct asset *asset = asset_find(exchange->request.path);

	/* Any site may import the client. Whether its pages may use this node is checked at /ws. */
	if (!strcmp(asset->path, "/nearcast.js"))
		http_reply_add_header(exchange, "Access-Control-Allow-Origin", "*");
	http_reply_add_header(exchange, "Content-Security-Policy", POLICY);
	http_reply_send(exchange, HTTP_STATUS_OK, asset->type, span_of((const char *)asset->text));
}
