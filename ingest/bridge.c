#include "ingest/bridge.h"

#include "base/address.h"
#include "ingest/broker.h"

#define FIRST_PAUSE (100 * MILLISECOND)
#define LONGEST_PAUSE (2 * SECOND)

static const struct broker_kind *const kinds[] = {&mqtt_broker, &mqtt_tls_broker, &redis_broker};

struct bridge {
	const struct bridge_options *options;
	struct outbox *outbox;
	note_function *note;
	const struct broker_kind *kind;
	struct broker_settings settings;
	struct topics *topics;
	char *label;
	nanos pause; /* the longest wait before the next attempt; 0 until one fails */
	bool has_worked;
	bool has_had_value;
	bool has_told_of_no_value;
	bool has_told_of_backlog;
	bool is_of_unknown_age; /* the message that is being read */
};

/* A number of unknown age may start an item, and no more. An old NaN cannot mislead. */
static void put_value(void *context, const struct topic_value *value)
{
	struct bridge *bridge = context;

	bridge->has_had_value = true;
	if (!bridge->is_of_unknown_age || !value_is_number(value->value))
		outbox_put_at(bridge->outbox, value->item, value->value, value->time);
	else if (value->is_new)
		outbox_put_if_new(bridge->outbox, value->item, value->value);
	if (value->fault)
		outbox_explain_nan(bridge->outbox, value->item, value->fault);
}

static void on_message(void *context, const struct topic_message *message)
{
	struct bridge *bridge = context;
	bool has_times = bridge->options->payloads.time;

	bridge->is_of_unknown_age = message->is_retained && !bridge->options->trusts_retained;
	topics_take(bridge->topics, message, has_times ? g_get_real_time() * MICROSECOND : 0);
	outbox_end_instant(bridge->outbox);
	if (bridge->has_had_value || bridge->has_told_of_no_value || message->is_only_availability)
		return;
	bridge->has_told_of_no_value = true;
	bridge->note("the first message, on %s, gives no value: %s",
	             quote_span(message->topic).text, quote_span(message->payload).text);
}

static void on_backlog(void *context, unsigned messages)
{
	struct bridge *bridge = context;

	if (!bridge->has_told_of_backlog)
		bridge->note("%s had %u messages on their way, and drops any that overflow its "
		             "queue; in Mosquitto, raise max_queued_messages",
		             bridge->label, messages);
	bridge->has_told_of_backlog = true;
}

static void on_loss(void *context, struct span topic)
{
	struct bridge *bridge = context;

	if (bridge->options->trusts_retained)
		return;
	topics_void(bridge->topics, topic, NULL);
	outbox_end_instant(bridge->outbox);
}

/* A quiet broker is probed after a third of the timeout, and has the rest of it to answer. */
struct liveness {
	nanos deadline;
	bool is_probing;
};

static void check_liveness(const struct bridge *bridge, struct broker *broker,
                           struct liveness *liveness)
{
	nanos quiet = bridge->options->timeout / 3;
	nanos now = publisher_clock();

	if (broker->was_heard && broker->is_subscribed)
		*liveness = (struct liveness){now + quiet, false};
	broker->was_heard = false;
	if (now < liveness->deadline || broker->error)
		return;
	if (liveness->is_probing) {
		error_set(&broker->error, "it does not answer");
		return;
	}
	*liveness = (struct liveness){now + 2 * quiet, true};
	bridge->kind->probe(broker);
}

/* Returns true when the broker has failed, and false when the bridge is to end. */
static bool listen_to(struct bridge *bridge, struct broker *broker, GError **error)
{
	struct liveness liveness = {publisher_clock() + bridge->options->timeout, true};

	while (!broker->error) {
		struct pollfd socket = bridge->kind->interest(broker);
		bool was_subscribed = broker->is_subscribed;
		nanos wake_at = MIN(liveness.deadline, publisher_clock() + SECOND);

		if (!outbox_wait(bridge->outbox, &socket, wake_at, error))
			return false;
		bridge->kind->work(broker, socket.revents);
		/* A part of a long message is a sign of life too. */
		broker->was_heard |= (socket.revents & POLLIN) != 0;
		check_liveness(bridge, broker, &liveness);
		if (broker->is_subscribed && !was_subscribed) {
			bridge->note("subscribed at %s", bridge->label);
			bridge->has_worked = true;
			bridge->pause = 0;
		}
	}
	return true;
}

/* How the use of a broker ended. */
struct ending {
	GError *cause;
	bool was_subscribed;
	bool is_refused;
};

/* Returns false when the bridge is to end. */
static bool use_address(struct bridge *bridge, const struct addrinfo *address,
                        struct ending *ending, GError **error)
{
	struct broker_settings settings = bridge->settings;
	char numbers[NI_MAXHOST] = "";

	getnameinfo(address->ai_addr, address->ai_addrlen, numbers, sizeof(numbers), NULL, 0,
	            NI_NUMERICHOST);
	settings.address = numbers;
	struct broker *broker = bridge->kind->open(&settings);
	bool goes_on = listen_to(bridge, broker, error);

	g_clear_error(&ending->cause);
	*ending = (struct ending){broker->error, broker->is_subscribed, broker->is_refused};
	bridge->kind->close(broker);
	return goes_on;
}

/* Tries each of the host's addresses until a broker answers at one. */
static bool use_host(struct bridge *bridge, struct ending *ending, GError **error)
{
	struct address host = {.port = "0"};
	struct addrinfo *addresses;
	bool goes_on = true;

	g_strlcpy(host.host, bridge->settings.host, sizeof(host.host));
	int code = address_resolve(&host, 0, &addresses);

	if (code) {
		error_set(&ending->cause, "%s", gai_strerror(code));
		return true;
	}
	for (const struct addrinfo *each = addresses;
	     each && goes_on && !ending->was_subscribed && !ending->is_refused;
	     each = each->ai_next)
		goes_on = use_address(bridge, each, ending, error);
	freeaddrinfo(addresses);
	return goes_on;
}

static bool handle_loss(struct bridge *bridge, const struct ending *ending, GError **error)
{
	if (ending->is_refused && !bridge->has_worked)
		return error_set(error, "%s: %s", bridge->label, ending->cause->message);
	if (bridge->pause == 0)
		bridge->note("%s %s, and trying again: %s",
		             ending->was_subscribed ? "lost" : "cannot connect to", bridge->label,
		             ending->cause->message);
	if (bridge->has_had_value)
		outbox_set_all_nan(bridge->outbox);
	bridge->has_told_of_no_value |= bridge->has_had_value;
	bridge->has_had_value = false;
	bridge->pause = CLAMP(2 * bridge->pause, FIRST_PAUSE, LONGEST_PAUSE);
	return true;
}

static bool use_connection(struct bridge *bridge, GError **error)
{
	struct ending ending = {0};
	bool goes_on = use_host(bridge, &ending, error) && handle_loss(bridge, &ending, error);
	nanos retry_at =
		publisher_clock() + (nanos)(g_random_double_range(0.5, 1) * (double)bridge->pause);

	g_clear_error(&ending.cause);
	while (goes_on && publisher_clock() < retry_at)
		goes_on = outbox_wait(bridge->outbox, NULL, retry_at, error);
	return goes_on;
}

static const struct broker_kind *kind_of(GUri *uri)
{
	for (size_t i = 0; uri && i < G_N_ELEMENTS(kinds); i++)
		if (!strcmp(g_uri_get_scheme(uri), kinds[i]->scheme) && g_uri_get_host(uri))
			return kinds[i];
	return NULL;
}

/* Redis's URLs may end in a database, which pub/sub ignores. */
bool bridge_check(const struct bridge_options *options, GError **error)
{
	g_autoptr(GUri) uri = g_uri_parse(options->url, G_URI_FLAGS_HAS_PASSWORD, NULL);

	if (!kind_of(uri))
		return error_set(error,
		                 "a broker is mqtt://HOST, mqtts://HOST or redis://HOST, with "
		                 "USER:PASSWORD@ and :PORT if need be");
	if (kind_of(uri) != &redis_broker && strlen(g_uri_get_path(uri)) > 1)
		return error_set(error, "give the topic with --topic, and not in the URL");
	if (options->authorities && kind_of(uri) != &mqtt_tls_broker)
		return error_set(error,
		                 "--broker-ca is for an mqtts:// URL; this one would not use TLS");
	for (const char *const *filter = options->filters; *filter; filter++)
		if (kind_of(uri) != &redis_broker && !mqtt_check_filter(*filter, error))
			return false;
	return !options->client_id || mqtt_check_client_id(options->client_id, error);
}

bool bridge_run(const struct bridge_options *options, struct outbox *outbox, GError **error)
{
	g_autoptr(GUri) uri = g_uri_parse(options->url, G_URI_FLAGS_HAS_PASSWORD, NULL);
	g_autofree char *label =
		g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
	struct bridge bridge = {options, outbox, outbox_note(outbox), kind_of(uri), .label = label};
	const char *everything[] = {bridge.kind->everything, NULL};
	const char *user = g_uri_get_user(uri);
	/* Every broker must take up to 23 letters and digits. */
	g_autofree char *random_id =
		g_strdup_printf("nearcast%07x%08x", g_random_int() >> 4, g_random_int());

	bridge.settings = (struct broker_settings){
		.host = g_uri_get_host(uri),
		.port = g_uri_get_port(uri) < 0 ? bridge.kind->port : g_uri_get_port(uri),
		.client_id = options->client_id ? options->client_id : random_id,
		.user = user && *user ? user : NULL,
		.password = options->password ? options->password : g_uri_get_password(uri),
		.authorities = options->authorities,
		.filters = options->filters[0] ? options->filters : everything,
		.availability = &options->availability,
		.on_message = on_message,
		.on_backlog = on_backlog,
		.on_loss = on_loss,
		.context = &bridge,
	};
	bridge.topics = topics_new(&options->payloads, &options->availability, put_value, &bridge);
	while (use_connection(&bridge, error))
		continue;
	topics_free(bridge.topics);
	return !*error;
}
