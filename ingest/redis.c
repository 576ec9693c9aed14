/*
 * The bridge's connection to Redis. hiredis connects and sends, but replies are parsed in place,
 * which is twice as fast as its reader.
 */
#include "base/buffer.h"
#include "client/answer.h"
#include "ingest/broker.h"

#include <errno.h>
#include <hiredis/hiredis.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

struct redis {
	struct broker broker;
	redisContext *context;
	struct buffer input;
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

/* Whether the server is only full, starting or busy. */
static bool is_temporary(const char *error)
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

static void take_reply(struct redis *redis, const struct answer *reply)
{
	struct broker *broker = &redis->broker;
	struct span first = reply->parts[0];

	broker->was_heard = true;
	if (reply->type == ANSWER_ERROR) {
		broker->is_refused = !is_temporary(first.bytes);
		error_set(&broker->error, "it said %s", quote_span(first).text);
	} else if (span_equals(first, span_of("pmessage")) && reply->count == 4) {
		broker->settings->on_message(broker->settings->context,
		                             &(struct topic_message){.topic = reply->parts[2],
		                                                     .payload = reply->parts[3]});
	} else if (span_equals(first, span_of("psubscribe")) && !broker->is_subscribed) {
		broker->is_subscribed = --redis->unanswered_filters == 0;
	}
}

static void take_replies(struct redis *redis)
{
	struct buffer *input = &redis->input;
	struct answer reply;

	for (ssize_t size; !redis->broker.error &&
	                   (size = answer_parse(&reply, input->start, buffer_length(input)));) {
		if (size < 0) {
			error_set(&redis->broker.error, "it does not answer as Redis does, or sent "
			                                "a message of over 256 MiB");
			return;
		}
		take_reply(redis, &reply);
		buffer_skip(input, (size_t)size);
	}
}

static void receive(struct redis *redis)
{
	abort_unless_allocated(buffer_reserve(&redis->input, READ_SIZE, NULL));
	ssize_t count = read(redis->context->fd, redis->input.end, READ_SIZE);

	if (count > 0) {
		redis->input.end += count;
		take_replies(redis);
	} else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
		error_set(&redis->broker.error, "%s",
		          count ? g_strerror(errno) : "it closed the connection");
	}
}

static void work(struct broker *broker, short events)
{
	struct redis *redis = (struct redis *)broker;

	if (events & ~POLLOUT)
		receive(redis);
	if ((events & POLLOUT) && !broker->error)
		redisBufferWrite(redis->context, &redis->is_written);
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
	struct redis *redis = (struct redis *)broker;

	redisFree(redis->context);
	buffer_clear(&redis->input, NULL);
	g_free(redis);
}

const struct broker_kind redis_broker = {"redis",  6379, "*",   open_redis,
                                         interest, work, probe, close_redis};
