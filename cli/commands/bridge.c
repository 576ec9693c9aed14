#include "ingest/bridge.h"
#include "cli/client_options.h"
#include "cli/ingest_command.h"

static const struct command_option options[] = {
	{"topic", "FILTER", NULL, .help = "take only these topics: home/# in MQTT, home.* in Redis",
         .repeats = true},
	{"field", "PATH", NULL, .help = "take only this number from JSON payloads",
         .repeats = true},
	{"item", "PATH", NULL, .help = "the field that tells apart the devices on one topic",
         .repeats = true},
	{"time", "PATH", NULL,
         .help = "the field with a payload's own time; late ones are ignored"},
	{"map", "WORD=NUMBER", NULL, .help = "read a device's own word as this number",
         .repeats = true},
	{"availability", "ENDING", NULL,
         .help = "topics that end so say whether a device is online; none ignores all such",
         .repeats = true},
	{"trust-retained", NULL, NULL,
         .help = "take retained messages as current, whatever their age"},
	{"client-id", "TEXT", NULL, .help = "for MQTT, instead of a random one"},
	{"broker-password", "TEXT", NULL, .help = "better given as NEARCAST_BROKER_PASSWORD"},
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
	const char *const *endings = arguments_texts(arguments, "availability");
	g_autoptr(GTimeZone) zone = g_time_zone_new_local();
	struct bridge_options bridge = {
		.url = ingest_command_url(arguments),
		.password = arguments_text(arguments, "broker-password"),
		.authorities = arguments_text(arguments, "broker-ca"),
		.filters = arguments_texts(arguments, "topic"),
		.client_id = arguments_text(arguments, "client-id"),
		.payloads.fields = arguments_texts(arguments, "field"),
		.payloads.keys = arguments_texts(arguments, "item"),
		.payloads.words = arguments_texts(arguments, "map"),
		.payloads.time = arguments_text(arguments, "time"),
		.payloads.zone = zone,
		.availability = {endings, g_strv_contains(endings, "none")},
		.trusts_retained = arguments_given(arguments, "trust-retained"),
		.timeout = arguments_duration(arguments, "timeout"),
	};
	GError *error = NULL;

	if (!bridge_check(&bridge, &error))
		arguments_reject(arguments, "%s", error->message);
	return ingest_command_run(arguments, fill, &bridge, false);
}

const struct command bridge_command = {
	.name = "bridge",
	.summary = "publish the topics of an MQTT or Redis broker",
	.operands = "URL",
	.details = "The URL is mqtt://, mqtts:// or redis://[USER:PASSWORD@]HOST[:PORT]. A\n"
		   "topic is an item, and a number in JSON is TOPIC.PATH. ON, online and open\n"
		   "are 1, and their opposites 0. An item goes NaN on any other text, while\n"
		   "its device is offline or the broker is lost, and when this command ends.",
	.example = "nearcast bridge mqtt://localhost --topic 'zigbee2mqtt/+' --field temperature",
	.options = (const struct command_option *const[]){options, ingest_options, client_options,
                                                          NULL},
	.run = run,
};
