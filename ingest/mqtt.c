#include "ingest/broker.h"

#include <mosquitto.h>

enum { KEEPALIVE_SECONDS = 30, MOST_PACKETS_PER_TURN = 1000, SUBSCRIPTION_FAILED = 0x80 };

struct mqtt {
	struct broker broker;
	struct mosquitto *client;
	unsigned messages;
	char *logged_error; /* more exact than a result code, above all for TLS */
};

static bool check(struct mqtt *mqtt, int result)
{
	if (result != MOSQ_ERR_SUCCESS && !mqtt->broker.error)
		error_set(&mqtt->broker.error, "%s",
		          mqtt->logged_error ? mqtt->logged_error : mosquitto_strerror(result));
	return !mqtt->broker.error;
}

static void refuse(struct mqtt *mqtt, const char *what, const char *why)
{
	mqtt->broker.is_refused = true;
	if (!mqtt->broker.error)
		error_set(&mqtt->broker.error, "%s%s", what, why);
}

static void subscribe(struct broker *broker)
{
	struct mqtt *mqtt = (struct mqtt *)broker;
	char **filters = (char **)broker->settings->filters;

	check(mqtt, mosquitto_subscribe_multiple(mqtt->client, NULL, (int)g_strv_length(filters),
	                                         filters, 0, 0, NULL));
}

static void on_connect(struct mosquitto *client, void *mqtt, int code)
{
	(void)client;
	if (code)
		refuse(mqtt, "", mosquitto_connack_string(code));
	else
		subscribe(mqtt);
}

static void on_subscribe(struct mosquitto *client, void *context, int id, int count,
                         const int *granted)
{
	struct mqtt *mqtt = context;
	const char *const *filters = mqtt->broker.settings->filters;

	(void)client;
	(void)id;
	for (int i = 0; i < count && filters[i]; i++)
		if (granted[i] >= SUBSCRIPTION_FAILED)
			refuse(mqtt, "it refuses the filter ", quote(filters[i]).text);
	mqtt->broker.is_subscribed = !mqtt->broker.error;
	mqtt->broker.was_heard = true;
}

static void on_probe_answered(struct mosquitto *client, void *broker, int id)
{
	(void)client;
	(void)id;
	((struct broker *)broker)->was_heard = true;
}

static void on_message(struct mosquitto *client, void *context,
                       const struct mosquitto_message *message)
{
	struct mqtt *mqtt = context;
	const struct broker_settings *settings = mqtt->broker.settings;
	struct span payload = {message->payload ? message->payload : "",
	                       (size_t)message->payloadlen};

	(void)client;
	mqtt->messages++;
	mqtt->broker.was_heard = true;
	settings->on_message(settings->context, span_of(message->topic), payload, message->retain);
}

static void on_log(struct mosquitto *client, void *context, int level, const char *text)
{
	struct mqtt *mqtt = context;

	(void)client;
	if (level == MOSQ_LOG_ERR && !mqtt->logged_error)
		mqtt->logged_error = g_strescape(text, NULL);
}

static bool use_tls(struct mqtt *mqtt)
{
	const char *authorities = mqtt->broker.settings->authorities;

	mosquitto_log_callback_set(mqtt->client, on_log);
	if (!authorities)
		return check(mqtt,
		             mosquitto_int_option(mqtt->client, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
	if (mosquitto_tls_set(mqtt->client, authorities, NULL, NULL, NULL, NULL))
		refuse(mqtt, "cannot read ", quote(authorities).text);
	return !mqtt->broker.error;
}

bool mqtt_check_filter(const char *filter, GError **error)
{
	return (*filter && mosquitto_sub_topic_check(filter) == MOSQ_ERR_SUCCESS) ||
	       error_set(error, "%s is not a topic filter, like home/+/temp or home/#",
	                 quote(filter).text);
}

static struct broker *open_either(const struct broker_settings *settings, bool has_tls)
{
	struct mqtt *mqtt = g_new0(struct mqtt, 1);

	mosquitto_lib_init();
	mqtt->broker.settings = settings;
	mqtt->client = mosquitto_new(NULL, true, mqtt);
	mosquitto_connect_callback_set(mqtt->client, on_connect);
	mosquitto_subscribe_callback_set(mqtt->client, on_subscribe);
	mosquitto_unsubscribe_callback_set(mqtt->client, on_probe_answered);
	mosquitto_message_callback_set(mqtt->client, on_message);
	if (check(mqtt,
	          mosquitto_username_pw_set(mqtt->client, settings->user, settings->password)) &&
	    (!has_tls || use_tls(mqtt)))
		check(mqtt, mosquitto_connect_async(mqtt->client, settings->host, settings->port,
		                                    KEEPALIVE_SECONDS));
	return &mqtt->broker;
}

static struct broker *open_plain(const struct broker_settings *settings)
{
	return open_either(settings, false);
}

static struct broker *open_tls(const struct broker_settings *settings)
{
	return open_either(settings, true);
}

static struct pollfd interest(struct broker *broker)
{
	struct mosquitto *client = ((struct mqtt *)broker)->client;

	return (struct pollfd){mosquitto_socket(client),
	                       mosquitto_want_write(client) ? POLLIN | POLLOUT : POLLIN, 0};
}

/*
 * mosquitto_loop() polls the socket again, and may read a packet that came after `events` was
 * taken. So the callbacks, and not `events`, record that the broker was heard.
 */
static void work(struct broker *broker, short events)
{
	struct mqtt *mqtt = (struct mqtt *)broker;

	(void)events;
	/* libmosquitto reads only one packet a call. */
	for (int i = 0; i < MOST_PACKETS_PER_TURN; i++) {
		unsigned before = mqtt->messages;

		if (!check(mqtt, i ? mosquitto_loop_read(mqtt->client, 1)
		                   : mosquitto_loop(mqtt->client, 0, 1)) ||
		    mqtt->messages == before)
			return;
	}
}

/*
 * MQTT's keep-alive takes at least ten seconds to notice silence. A broker must answer any
 * UNSUBSCRIBE, so one serves as a quicker ping.
 */
static void probe(struct broker *broker)
{
	struct mqtt *mqtt = (struct mqtt *)broker;

	check(mqtt, mosquitto_unsubscribe(mqtt->client, NULL, "nearcast/are/you/there"));
}

static void close_mqtt(struct broker *broker)
{
	struct mqtt *mqtt = (struct mqtt *)broker;

	mosquitto_disconnect(mqtt->client);
	mosquitto_destroy(mqtt->client);
	mosquitto_lib_cleanup();
	g_free(mqtt->logged_error);
	g_free(mqtt);
}

const struct broker_kind mqtt_broker = {"mqtt", 1883,  "#",       open_plain, interest,
                                        work,   probe, subscribe, close_mqtt};
const struct broker_kind mqtt_tls_broker = {"mqtts", 8883,  "#",       open_tls,  interest,
                                            work,    probe, subscribe, close_mqtt};
