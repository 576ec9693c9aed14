#include "cli/payload_options.h"

#include "core/value/name.h"
#include "formats/topic_filter.h"

const struct command_option payload_option_list[] = {
	{"field", "PATH", NULL,
         .help = "take only this number from JSON payloads, like sensors.temp",
         .heading = "Reading devices' messages", .repeats = true},
	{"item", "PATH", NULL, .help = "the field that tells apart the devices on one topic",
         .repeats = true},
	{"time", "PATH", NULL,
         .help = "the field with a payload's own time; a payload that comes late is then "
                 "ignored"},
	{"map", "WORD=NUMBER", NULL, .help = "read a device's own word as this number",
         .repeats = true},
	{"availability", "ENDING", NULL,
         .help = "topics with this ending say whether a device is online; \"none\" ignores all "
                 "such topics",
         .repeats = true},
	{0},
};

void payload_options_read(const struct arguments *arguments, struct payload_rules *payloads,
                          struct availability_rules *availability)
{
	const char *const *words = arguments_texts(arguments, "map");
	const char *const *endings = arguments_texts(arguments, "availability");
	GError *error = NULL;

	for (const char *const *word = words; *word; word++)
		if (!payload_check_word(*word, &error))
			arguments_reject(arguments, "%s", error->message);
	for (const char *const *ending = endings; *ending; ending++)
		if (topic_has_wildcard(span_of(*ending)) || !name_check(span_of(*ending), NULL))
			arguments_reject(arguments, "--availability takes the end of a topic, like "
			                            "bridge/state, with no + or #");
	*payloads = (struct payload_rules){.fields = arguments_texts(arguments, "field"),
	                                   .keys = arguments_texts(arguments, "item"),
	                                   .words = words,
	                                   .time = arguments_text(arguments, "time"),
	                                   .zone = g_time_zone_new_local()};
	*availability = (struct availability_rules){endings, g_strv_contains(endings, "none")};
}
