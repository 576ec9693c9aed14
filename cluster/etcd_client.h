/* Puts a replica's requests to a real etcd, from a thread of its own. */
#pragma once

#include "cluster/gateway.h"
#include "source/standby/etcd.h"

#include <event2/event.h>

struct etcd_client;

/* Called in the event loop with an answer or a failure, which lasts only for the call. */
typedef void etcd_client_callback(void *context, const struct etcd_answer *answer,
                                  const GError *failure);

/* `name` is the source's, and is borrowed. */
struct etcd_client *etcd_client_new(const struct gateway_options *options, const char *name,
                                    struct event_base *events, etcd_client_callback *on_answer,
                                    void *context, GError **error);
/* Waits for the request that is under way, if any, and makes no callback. */
void etcd_client_free(struct etcd_client *client);

/* No other request may follow before the callback. */
void etcd_client_ask(struct etcd_client *client, const struct etcd_request *request);
