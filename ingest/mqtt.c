/* The bridge's connection to an MQTT broker, on libmosquitto. */
#include "formats/topic_filter.h"
#include "ingest/publisher.h"
#include "ingest/retained.h"

#include <mosquitto.h>

enum { KEEPALIVE_SECONDS = 30, MOST_PACKETS_PER_TURN = 1000 };
enum { SERVER_UNAVAILABLE = 3, SUBSCRIPTION_FAILED = 0x80 };

struct mqtt {
	struct broker broker;
	struct mosquitto *client;
	struct retained *retained;
	GStrv availability_filters;
	int subscription_id;   /* of the packet with the user's filters */
	GHashTable *probe_ids; /* of the probes since the last answer */
	unsigned packets;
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

static void hear(struct mqtt *mqtt)
{
	mqtt->packets++;
	mqtt->broker.was_heard = true;
}

/*
 * MQTT's keep-alive takes at least ten seconds to notice silence. A broker must answer any
 * UNSUBSCRIBE, so one serves as a quicker ping.
 */
static void probe(struct broker *broker)
{
	struct mqtt *mqtt = (struct mqtt *)broker;
	int id;

	if (check(mqtt, mosquitto_unsubscribe(mqtt->client, &id, "nearcast/are/you/there")))
		g_hash_table_add(mqtt->probe_ids, GINT_TO_POINTER(id));
}

static void read_again(struct broker *broker, const char *topic)
{
	struct mqtt *mqtt = (struct mqtt *)broker;

	if (check(mqtt, mosquitto_subscribe(mqtt->client, NULL, topic, 0)) &&
	    !g_strv_contains(broker->settings->filters, topic) &&
	    !g_strv_contains((const char *const *)mqtt->availability_filters, topic))
		check(mqtt, mosquitto_unsubscribe(mqtt->client, NULL, topic));
}

/* The user did not ask for the availability topics, so the broker may refuse those. */
static void subscribe(struct mqtt *mqtt)
{
	char **filters = (char **)mqtt->broker.settings->filters;

	for (char **filter = mqtt->availability_filters; *filter; filter++)
		check(mqtt, mosquitto_subscribe(mqtt->client, NULL, *filter, 0));
	check(mqtt, mosquitto_subscribe_multiple(mqtt->client, &mqtt->subscription_id,
	                                         (int)g_strv_length(filters), filters, 0, 0, NULL));
	probe(&mqtt->broker);
}

static void on_connect(G_GNUC_UNUSED struct mosquitto *client, void *context, int code)
{
	struct mqtt *mqtt = context;

	if (!code) {
		subscribe(mqtt);
		return;
	}
	refuse(mqtt, "", mosquitto_connack_string(code));
	mqtt->broker.is_refused = code != SERVER_UNAVAILABLE;
}

static void on_subscribe(G_GNUC_UNUSED struct mosquitto *client, void *context, int id, int count,
                         const int *granted)
{
	struct mqtt *mqtt = context;
	const char *const *filters = mqtt->broker.settings->filters;

	hear(mqtt);
	if (mqtt->broker.is_subscribed || id != mqtt->subscription_id)
		return;
	for (int i = 0; i < count && filters[i]; i++)
		if (granted[i] >= SUBSCRIPTION_FAILED)
			refuse(mqtt, "it refuses the filter ", quote(filters[i]).text);
	mqtt->broker.is_subscribed = !mqtt->broker.error;
}

static void on_unsubscribe(G_GNUC_UNUSED struct mosquitto *client, void *context, int id)
{
	struct mqtt *mqtt = context;

	hear(mqtt);
	if (!g_hash_table_contains(mqtt->probe_ids, GINT_TO_POINTER(id)))
		return;
	g_hash_table_remove_all(mqtt->probe_ids);
	retained_take_answer(mqtt->retained, publisher_clock());
}

static void on_message(G_GNUC_UNUSED struct mosquitto *client, void *context,
                       const struct mosquitto_message *received)
{
	struct mqtt *mqtt = context;
	const struct broker_settings *settings = mqtt->broker.settings;
	struct topic_message message = {
		.topic = span_of(received->topic),
		.payload = {received->payload ? received->payload : "",
	                    (size_t)received->payloadlen},
		.is_retained = received->retain,
	};
	struct span device;

	hear(mqtt);
	message.is_only_availability =
		availability_find_device(settings->availability, message.topic, &device) &&
		topic_filters_cover((const char *const *)mqtt->availability_filters,
	                            message.topic) &&
		!topic_filters_cover(settings->filters, message.topic);
	retained_take(mqtt->retained, &message);
}

static void on_log(G_GNUC_UNUSED struct mosquitto *client, void *context, int level,
                   const char *text)
{
	struct mqtt *mqtt = context;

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

bool mqtt_check_client_id(const char *id, GError **error)
{
	return (*id && mosquitto_validate_utf8(id, (int)strlen(id)) == MOSQ_ERR_SUCCESS) ||
	       error_set(error, "%s cannot be a client id", quote(id).text);
}

bool mqtt_check_filter(const char *filter, GError **error)
{
	return (*filter && mosquitto_sub_topic_check(filter) == MOSQ_ERR_SUCCESS) ||
	       error_set(error, "%s is not a topic filter, like home/+/temp or home/#",
	                 quote(filter).text);
}

/*
 * libmosquitto tries only the first of a host's addresses, but TLS needs the host's name. Binding
 * the socket to a family makes it pass over the addresses of the other.
 */
static void start_connecting(struct mqtt *mqtt, bool has_tls)
{
	const struct broker_settings *settings = mqtt->broker.settings;
	const char *family = strchr(settings->address, ':') ? "::" : "0.0.0.0";

	check(mqtt, mosquitto_connect_bind_async(
			    mqtt->client, has_tls ? settings->host : settings->address,
			    settings->port, KEEPALIVE_SECONDS, has_tls ? family : NULL));
}

static struct broker *open_either(const struct broker_settings *settings, bool has_tls)
{
	static const struct retained_requests requests = {probe, read_again};
	struct mqtt *mqtt = g_new0(struct mqtt, 1);

	mosquitto_lib_init();
	mqtt->broker.settings = settings;
	mqtt->probe_ids = g_hash_table_new(NULL, NULL);
	mqtt->retained = retained_new(&mqtt->broker, &requests);
	mqtt->availability_filters =
		availability_filters(settings->availability, settings->filters);
	mqtt->client = mosquitto_new(settings->client_id, true, mqtt);
	abort_unless_allocated(mqtt->client);
	mosquitto_int_option(mqtt->client, MOSQ_OPT_TCP_NODELAY, 1);
	mosquitto_connect_callback_set(mqtt->client, on_connect);
	mosquitto_subscribe_callback_set(mqtt->client, on_subscribe);
	mosquitto_unsubscribe_callback_set(mqtt->client, on_unsubscribe);
	mosquitto_message_callback_set(mqtt->client, on_message);
	if (check(mqtt,
	          mosquitto_username_pw_set(mqtt->client, settings->user, settings->password)) &&
	    (!has_tls || use_tls(mqtt)))
		start_connecting(mqtt, has_tls);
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

	if (broker->is_subscribed)
		retained_keep_probing(mqtt->retained, publisher_clock());
	/* libmosquitto reads only one packet a call. */
	for (int i = 0; i < MOST_PACKETS_PER_TURN; i++) {
		unsigned before = mqtt->packets;

		if (!check(mqtt, i ? mosquitto_loop_read(mqtt->client, 1)
		                   : mosquitto_loop(mqtt->client, 0, 1)) ||
		    mqtt->packets == before)
			break;
	}
	/* Under TLS, libmosquitto takes a refused connection for one that is still being made. */
	if ((events & POLLHUP) && !broker->was_heard && !broker->is_subscribed)
		check(mqtt, MOSQ_ERR_CONN_REFUSED);
}

static void close_mqtt(struct broker *broker)
{
	struct mqtt *mqtt = (struct mqtt *)broker;

	mosquitto_disconnect(mqtt->client);
	mosquitto_destroy(mqtt->client);
	mosquitto_lib_cleanup();
	g_hash_table_unref(mqtt->probe_ids);
	retained_free(mqtt->retained);
	g_strfreev(mqtt->availability_filters);
	g_free(mqtt->logged_error);
	g_free(mqtt);
}

const struct broker_kind mqtt_broker = {"mqtt",   1883, "#",   open_plain,
                                        interest, work, probe, close_mqtt};
const struct broker_kind mqtt_tls_broker = {"mqtts",  8883, "#",   open_tls,
                                            interest, work, probe, close_mqtt};
