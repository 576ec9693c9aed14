/* One connection to another system's broker, whatever its protocol. Each kind embeds this. */
#pragma once

#include "core/value/name.h"
#include "formats/topics.h"

#include <poll.h>

struct broker_settings {
	const char *host;
	const char *address; /* the one of the host's addresses to use, in numbers */
	int port;
	const char *client_id;
	const char *user;           /* may be NULL */
	const char *password;       /* may be NULL */
	const char *authorities;    /* for TLS; NULL for the system's */
	const char *const *filters; /* ends with NULL */
	const struct availability_rules *availability;
	void (*on_message)(void *context, const struct topic_message *message);
	/* So many messages were waiting at the broker that it may have dropped others. */
	void (*on_backlog)(void *context, unsigned messages);
	/* The topic's retained message, which follows, is not the last one that arrived. */
	void (*on_loss)(void *context, struct span topic);
	void *context;
};

struct broker {
	const struct broker_settings *settings;
	bool is_subscribed;
	bool is_refused; /* trying again is unlikely to help */
	bool was_heard;  /* it has said something since the bridge last cleared this */
	GError *error;   /* once set, the connection is over */
};

struct broker_kind {
	const char *scheme;
	int port;
	const char *everything; /* the filter that matches all topics */
	/* Starts to connect, and subscribes once it has. Never returns NULL. */
	struct broker *(*open)(const struct broker_settings *settings);
	struct pollfd (*interest)(struct broker *broker);
	/*
	 * Reads and writes what it can, and sets `was_heard` for any answer or message. Call it at
	 * least once a second.
	 */
	void (*work)(struct broker *broker, short events);
	/* Makes the broker say something. */
	void (*probe)(struct broker *broker);
	/* Frees all but the error. */
	void (*close)(struct broker *broker);
};

extern const struct broker_kind mqtt_broker;
extern const struct broker_kind mqtt_tls_broker;
extern const struct broker_kind redis_broker;

bool mqtt_check_client_id(const char *id, GError **error);
bool mqtt_check_filter(const char *filter, GError **error);
