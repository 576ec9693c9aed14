/* Where each part of an expression runs, and at what tolerance. docs/protocol.md has the form. */
#pragma once

#include "formats/json/json.h"

struct explaining;
struct server;

/*
 * `text` is ITEM@TOLERANCE, and is checked as a subscription is. If explaining_result() is NULL
 * straight after this, `ready` will be called once, from the loop.
 */
struct explaining *explaining_start(struct server *server, struct span text,
                                    void (*ready)(void *context), void *context, GError **error);
void explaining_free(struct explaining *explaining);

/* NULL until the unknown names have been looked for. It lasts as long as the explaining. */
json_object *explaining_result(struct explaining *explaining);
