#include "ingest/bridge.h"

#include "formats/payload.h"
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
	char *label;
	nanos pause; /* the longest wait before the next attempt; 0 until one fails */
	bool has_worked;
	bool is_of_unknown_age; /* the message that is being read */
};

static void put_reading(void *context, struct span item, const struct value *value,
                        const char *fault)
{
	struct bridge *bridge = context;

	if (bridge->is_of_unknown_age)
		outbox_put_if_new(bridge->outbox, item, value);
	else
		outbox_put(bridge->outbox, item, value);
	if (fault)
		outbox_explain_nan(bridge->outbox, item, fault);
}

static void on_message(void *context, struct span topic, struct span payload, bool is_retained)
{
	struct bridge *bridge = context;

	bridge->is_of_unknown_age = is_retained && !bridge->options->trusts_retained;
	payload_read(topic, payload, bridge->options->fields, put_reading, bridge);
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

		if (!outbox_wait(bridge->outbox, &socket, liveness.deadline, error))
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

static bool handle_loss(struct bridge *bridge, const struct broker *broker, GError **error)
{
	if (broker->is_refused && !bridge->has_worked)
		return error_set(error, "%s: %s", bridge->label, broker->error->message);
	if (bridge->pause == 0)
		bridge->note("%s %s, and trying again: %s",
		             broker->is_subscribed ? "lost" : "cannot connect to", bridge->label,
		             broker->error->message);
	if (broker->is_subscribed)
		outbox_set_all_nan(bridge->outbox);
	bridge->pause = CLAMP(2 * bridge->pause, FIRST_PAUSE, LONGEST_PAUSE);
	return true;
}

static bool use_connection(struct bridge *bridge, GError **error)
{
	struct broker *broker = bridge->kind->open(&bridge->settings);
	bool goes_on = listen_to(bridge, broker, error) && handle_loss(bridge, broker, error);
	nanos retry_at =
		publisher_clock() + (nanos)(g_random_double_range(0.5, 1) * (double)bridge->pause);

	g_clear_error(&broker->error);
	bridge->kind->close(broker);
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
	return true;
}

bool bridge_run(const struct bridge_options *options, struct outbox *outbox, GError **error)
{
	g_autoptr(GUri) uri = g_uri_parse(options->url, G_URI_FLAGS_HAS_PASSWORD, NULL);
	g_autofree char *label =
		g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
	struct bridge bridge = {options, outbox, outbox_note(outbox), kind_of(uri), .label = label};
	const char *everything[] = {bridge.kind->everything, NULL};
	const char *user = g_uri_get_user(uri);

	bridge.settings = (struct broker_settings){
		.host = g_uri_get_host(uri),
		.port = g_uri_get_port(uri) < 0 ? bridge.kind->port : g_uri_get_port(uri),
		.user = user && *user ? user : NULL,
		.password = options->password ? options->password : g_uri_get_password(uri),
		.authorities = options->authorities,
		.filters = options->filters[0] ? options->filters : everything,
		.on_message = on_message,
		.context = &bridge,
	};
	while (use_connection(&bridge, error))
		continue;
	return !*error;
}
