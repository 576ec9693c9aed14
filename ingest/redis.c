#include "ingest/broker.h"

#include <hiredis/hiredis.h>

struct redis {
	struct broker broker;
	redisContext *context;
	int is_written;
};

static bool check(struct redis *redis)
{
	if (redis->context->err && !redis->broker.error)
		error_set(&redis->broker.error, "%s", redis->context->errstr);
	return !redis->broker.error;
}

static struct broker *open_redis(const struct broker_settings *settings)
{
	struct redis *redis = g_new0(struct redis, 1);

	redis->broker.settings = settings;
	redis->context = redisConnectNonBlock(settings->host, settings->port);
	if (!check(redis))
		return &redis->broker;
	if (settings->password && settings->user)
		redisAppendCommand(redis->context, "AUTH %s %s", settings->user,
		                   settings->password);
	else if (settings->password)
		redisAppendCommand(redis->context, "AUTH %s", settings->password);
	for (const char *const *filter = settings->filters; *filter; filter++)
		redisAppendCommand(redis->context, "PSUBSCRIBE %s", *filter);
	return &redis->broker;
}

static struct pollfd interest(struct broker *broker)
{
	struct redis *redis = (struct redis *)broker;

	return (struct pollfd){redis->context->fd, redis->is_written ? POLLIN : POLLIN | POLLOUT,
	                       0};
}

static struct span text_of(const redisReply *reply)
{
	return reply->str ? (struct span){reply->str, reply->len} : span_of("");
}

static void take_reply(struct broker *broker, const redisReply *reply)
{
	const char *kind = reply->elements > 0 ? text_of(reply->element[0]).bytes : "";

	broker->was_heard = true;
	if (reply->type == REDIS_REPLY_ERROR) {
		broker->is_refused = true;
		error_set(&broker->error, "it said %s", quote_span(text_of(reply)).text);
	} else if (!strcmp(kind, "psubscribe")) {
		broker->is_subscribed = true;
	} else if (!strcmp(kind, "pmessage") && reply->elements == 4) {
		broker->settings->on_message(broker->settings->context, text_of(reply->element[2]),
		                             text_of(reply->element[3]), false);
	}
}

static void work(struct broker *broker, short events)
{
	struct redis *redis = (struct redis *)broker;
	void *reply = NULL;

	if (events & POLLOUT)
		redisBufferWrite(redis->context, &redis->is_written);
	if (events & ~POLLOUT)
		redisBufferRead(redis->context);
	while (check(redis) && redisGetReplyFromReader(redis->context, &reply) == REDIS_OK &&
	       reply) {
		take_reply(broker, reply);
		freeReplyObject(reply);
	}
	check(redis);
}

static void probe(struct broker *broker)
{
	struct redis *redis = (struct redis *)broker;

	redisAppendCommand(redis->context, "PING");
	redis->is_written = false;
}

static void close_redis(struct broker *broker)
{
	redisFree(((struct redis *)broker)->context);
	g_free(broker);
}

const struct broker_kind redis_broker = {"redis", 6379,  "*",  open_redis, interest,
                                         work,    probe, NULL, close_redis};
