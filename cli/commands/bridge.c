/* `nearcast bridge` publishes a broker's topics. */
#include "ingest/bridge.h"
#include "cli/client_options.h"
#include "cli/ingest_command.h"
#include "cli/payload_options.h"

static const struct command_option options[] = {
	{"topic", "FILTER", NULL, .help = "take only these topics: home/# in MQTT, home.* in Redis",
         .repeats = true},
	{"trust-retained", NULL, NULL,
         .help = "take retained messages as current, whatever their age"},
	{"client-id", "TEXT", NULL,
         .help = "the client id to use in MQTT, instead of a random one"},
	{"broker-password", "TEXT", NULL,
         .help = "the broker's password; NEARCAST_BROKER_PASSWORD keeps it off the command "
                 "line"},
	{"broker-ca", "FILE", NULL,
         .help = "for mqtts, trust these authorities instead of the system's"},
	{0},
};

static bool fill(const void *bridge, struct outbox *outbox, GError **error)
{
	return bridge_run(bridge, outbox, error);
}

static int run(const struct arguments *arguments)
{
	struct bridge_options bridge = {
		.url = ingest_command_url(arguments),
		.password = arguments_text(arguments, "broker-password"),
		.authorities = arguments_text(arguments, "broker-ca"),
		.filters = arguments_texts(arguments, "topic"),
		.client_id = arguments_text(arguments, "client-id"),
		.trusts_retained = arguments_given(arguments, "trust-retained"),
		.timeout = arguments_duration(arguments, "timeout"),
	};
	GError *error = NULL;

	payload_options_read(arguments, &bridge.payloads, &bridge.availability);
	if (!bridge_check(&bridge, &error))
		arguments_reject(arguments, "%s", error->message);
	int status = ingest_command_run(arguments, fill, &bridge, false);

	g_time_zone_unref(bridge.payloads.zone);
	return status;
}

const struct command bridge_command = {
	.name = "bridge",
	.summary = "publish the topics of an MQTT or Redis broker",
	.operands = "URL",
	.details = "The URL is mqtt://, mqtts:// or redis://, and then "
		   "[USER:PASSWORD@]HOST[:PORT]. A topic is an item, and a number in a JSON "
		   "payload is the item TOPIC.PATH. ON, online and open are 1, and their "
		   "opposites 0.\n\n"
		   "An item goes NaN on any other text, while its device is offline or the "
		   "broker is lost, and when this command ends.",
	.example = "nearcast bridge mqtt://localhost --topic 'zigbee2mqtt/+' --field temperature",
	.options = (const struct command_option *const[]){options, payload_option_list,
                                                          ingest_options, client_options, NULL},
	.run = run,
};
