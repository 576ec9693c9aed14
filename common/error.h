/* Failures travel as GErrors whose text names the cause, the place and the way out. */
#pragma once

#include "base/span.h"

#include <glib.h>

/* Sets *error, unless error is NULL. Returns false, so that a caller can return it. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For calls into base/, which reports that memory has run out where GLib would abort. */
static inline void abort_unless_allocated(bool is_allocated)
{
	if (!is_allocated)
		g_error("out of memory");
}

/* Users' bytes as they may go into a message: quoted, shortened, with controls escaped. */
struct quoted {
	char text[256];
};

struct quoted quote_bytes(const char *bytes, size_t length);
struct quoted quote(const char *text);

static inline struct quoted quote_span(struct span span)
{
	return quote_bytes(span.bytes, span.length);
}
