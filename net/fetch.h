/* One value within a tolerance. A repository may have to ask its provider for it first. */
#pragma once

#include "core/clients/allowance.h"

struct fetch;
struct server;

/*
 * `text` is ITEM@TOLERANCE. If fetch_reading() is NULL straight after this, `ready` will be called
 * once, from the loop, where it may call into the node and free the fetch.
 */
struct fetch *fetch_start(struct server *server, struct allowance *allowance, struct span text,
                          void (*ready)(void *context), void *context, GError **error);
/* May be called at any time except within a delivery. */
void fetch_free(struct fetch *fetch);

/* Makes a repository ask for the value now, for a fetch that will follow. Bad text is ignored. */
void fetch_ahead(struct server *server, struct allowance *allowance, struct span text);

/* NULL until it is known. The value is VALUE_ABSENT if the source has no such item. */
const struct reading *fetch_reading(const struct fetch *fetch);
struct span fetch_item(const struct fetch *fetch);
