/* What is being measured, running on a core of its own: a peer, or a chain of nearcast nodes. */
#pragma once

#include "bench/nodes/loopback.h"
#include "bench/nodes/peer.h"
#include "lab/live/cluster.h"

struct broker_plan {
	const struct peer *peer; /* NULL for nearcast, which the rest is about */
	unsigned hops;           /* repositories between the source and the subscribers */
	unsigned replicas;       /* 0 without etcd, 1 for a leader alone, or 2 */
	bool tags_at_source;
	bool has_no_store;
	bool uses_tls;
	bool streams;        /* the source serves the subscribers by HTTP */
	bool puts;           /* and the publisher too */
	bool uses_mqtt;      /* for the subscribers and the publisher */
	bool uses_websocket; /* in place of Server-Sent Events */
};

struct broker {
	const struct protocol *protocol;
	int publish_port;
	int subscribe_port;
	SSL_CTX *tls;            /* or NULL */
	struct cluster *cluster; /* one of these two is NULL */
	struct process *peer;
	struct process *etcd; /* these two may be NULL, and stand for other machines */
	struct process *standby;
};

/* Of all its processes together. */
struct usage {
	double cpu_seconds;
	double bytes;
};

/* `folder` has cert.pem and key.pem, and takes any files that a server needs. */
struct broker *broker_start(const struct broker_plan *plan, const char *nearcast,
                            const char *folder, GError **error);
void broker_free(struct broker *broker);

struct usage broker_usage(const struct broker *broker);
