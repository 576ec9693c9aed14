/* An election's requests, as calls on a source's two keys under nearcast/NAME/ in etcd. */
#pragma once

#include "cluster/gateway.h"
#include "source/standby/etcd.h"

/* Blocks until etcd answers, or the call fails. `name` is the source's. */
bool keys_ask(struct gateway *gateway, const char *name, const struct etcd_request *request,
              struct etcd_answer *answer, GError **error);
