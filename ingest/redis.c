#include "ingest/broker.h"

#include <hiredis/hiredis.h>

struct redis {
	struct broker broker;
	redisContext *context;
	int is_written;
	unsigned unanswered_filters;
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
	redis->context = redisConnectNonBlock(settings->address, settings->port);
	if (!check(redis))
		return &redis->broker;
	if (settings->user)
		redisAppendCommand(redis->context, "AUTH %s %s", settings->user,
		                   settings->password ? settings->password : "");
	else if (settings->password)
		redisAppendCommand(redis->context, "AUTH %s", settings->password);
	for (const char *const *filter = settings->filters; *filter; filter++) {
		redisAppendCommand(redis->context, "PSUBSCRIBE %s", *filter);
		redis->unanswered_filters++;
	}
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

/* Whether the server is only full, starting or busy. */
static bool is_passing(const char *error)
{
	static const char *const starts[] = {"ERR max number of clients",
	                                     "LOADING ",
	                                     "BUSY ",
	                                     "MASTERDOWN ",
	                                     "CLUSTERDOWN ",
	                                     "TRYAGAIN ",
	                                     "OOM "};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(error, starts[i]))
			return true;
	return false;
}

static void take_reply(struct redis *redis, const redisReply *reply)
{
	struct broker *broker = &redis->broker;
	const char *kind = reply->elements > 0 ? text_of(reply->element[0]).bytes : "";

	broker->was_heard = true;
	if (reply->type == REDIS_REPLY_ERROR) {
		broker->is_refused = !is_passing(reply->str);
		error_set(&broker->error, "it said %s", quote_span(text_of(reply)).text);
	} else if (!strcmp(kind, "psubscribe") && !broker->is_subscribed) {
		broker->is_subscribed = --redis->unanswered_filters == 0;
	} else if (!strcmp(kind, "pmessage") && reply->elements == 4) {
		broker->settings->on_message(broker->settings->context,
		                             &(struct topic_message){
						     .topic = text_of(reply->element[2]),
						     .payload = text_of(reply->element[3]),
					     });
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
		take_reply(redis, reply);
		freeReplyObject(reply);
	}
	check(redis);
}

/* A user may be barred from PING, but not from the subscription that it already has. */
static void probe(struct broker *broker)
{
	struct redis *redis = (struct redis *)broker;

	redisAppendCommand(redis->context, "PSUBSCRIBE %s", broker->settings->filters[0]);
	redis->is_written = false;
}

static void close_redis(struct broker *broker)
{
	redisFree(((struct redis *)broker)->context);
	g_free(broker);
}

const struct broker_kind redis_broker = {"redis",  6379, "*",   open_redis,
                                         interest, work, probe, close_redis};
