#include "formats/availability.h"

#include "common/text.h"
#include "formats/topic_filter.h"

/* Tasmota has its will under the first of these, and the state of its switches under the second. */
#define TELEMETRY "tele/"
#define STATES "stat/"

#define OFFLINE_WORDS "offline|lost|connection lost|disconnected|dead|unavailable"
#define ONLINE_WORDS "online|ready|connected|alive|available"

/* Letter case matters only to a broker's filters. */
static const char *const usual_endings[] = {"LWT", "lwt", "availability", "status", "online", NULL};
static const char *const no_endings[] = {NULL};

static const char *const *own_endings(const struct availability_rules *rules)
{
	return rules->endings ? rules->endings : no_endings;
}

static bool cut_ending(struct span topic, const char *const *endings, struct span *device)
{
	for (; *endings; endings++) {
		size_t length = strlen(*endings);
		size_t start = topic.length - length;

		if (length <= topic.length && (start == 0 || topic.bytes[start - 1] == '/') &&
		    !g_ascii_strncasecmp(topic.bytes + start, *endings, length)) {
			*device = (struct span){topic.bytes, start - (start > 0)};
			return true;
		}
	}
	return false;
}

bool availability_find_device(const struct availability_rules *rules, struct span topic,
                              struct span *device)
{
	return !rules->is_ignored &&
	       (cut_ending(topic, own_endings(rules), device) ||
	        (cut_ending(topic, usual_endings, device) && device->length > 0));
}

/* One message on such a topic, as it is being read. */
struct report {
	bool may_be_reading; /* a pump's status may be OFF or 0 while its sensors work */
	enum availability state;
};

static void take_state(void *context, const struct payload_part *part)
{
	struct report *report = context;
	/* The topic is empty, so the item is a dot and the path, or nothing for a plain payload. */
	bool is_clear_key = text_one_of(part->item, ".availability|.online|.connected");

	if (part->item.length > 0 && !is_clear_key && !text_one_of(part->item, ".state|.status"))
		return;
	if (text_one_of(part->text, OFFLINE_WORDS))
		report->state = AVAILABILITY_OFFLINE;
	else if (text_one_of(part->text, ONLINE_WORDS))
		report->state = AVAILABILITY_ONLINE;
	else if (part->kind == PAYLOAD_NUMBER && (is_clear_key || !report->may_be_reading))
		report->state = part->value->amount ? AVAILABILITY_ONLINE : AVAILABILITY_OFFLINE;
}

enum availability availability_read(const struct availability_rules *rules, struct span topic,
                                    struct span payload, const char *const *words)
{
	struct span device;
	struct report report = {
		.may_be_reading = !cut_ending(topic, own_endings(rules), &device) &&
	                          cut_ending(topic, (const char *const[]){"status", NULL}, &device),
	};

	payload_read(span_of(""), payload, &(struct payload_rules){.words = words}, take_state,
	             &report);
	return report.state;
}

static char *swap_start(struct span topic, const char *old, const char *new)
{
	size_t length = strlen(old);

	if (topic.length <= length || memcmp(topic.bytes, old, length) != 0)
		return NULL;
	return g_strdup_printf("%s%.*s", new, (int)(topic.length - length), topic.bytes + length);
}

char *availability_twin(struct span device)
{
	return swap_start(device, TELEMETRY, STATES);
}

static void add_endings(GPtrArray *found, const char *const *filters, struct span device,
                        const char *const *endings)
{
	for (; *endings; endings++) {
		g_autofree char *filter =
			g_strdup_printf("%.*s%s%s", (int)device.length, device.bytes,
		                        device.length ? "/" : "", *endings);

		if (!topic_filters_cover(filters, span_of(filter)) &&
		    !g_ptr_array_find_with_equal_func(found, filter, g_str_equal, NULL))
			g_ptr_array_add(found, g_steal_pointer(&filter));
	}
}

/* Any of a filter's levels may be the last of a device's topic. */
static void add_for_filter(GPtrArray *found, const struct availability_rules *rules,
                           const char *const *filters, const char *filter)
{
	for (const char *end = filter; *end && *end != '#'; end += *end == '/') {
		end = strchrnul(end, '/');
		add_endings(found, filters, span_between(filter, end), own_endings(rules));
		add_endings(found, filters, span_between(filter, end), usual_endings);
	}
}

GStrv availability_filters(const struct availability_rules *rules, const char *const *filters)
{
	GPtrArray *found = g_ptr_array_new();

	for (const char *const *filter = filters; *filter && !rules->is_ignored; filter++) {
		g_autofree char *twin = swap_start(span_of(*filter), STATES, TELEMETRY);

		add_endings(found, filters, span_of(""), own_endings(rules));
		/* Topics that start with $ are the broker's own, or stand for other filters. */
		if (**filter != '$')
			add_for_filter(found, rules, filters, *filter);
		if (twin && g_str_has_suffix(twin, "/#"))
			add_endings(found, filters, span_between(twin, strchr(twin, '#') - 1),
			            (const char *const[]){"+/LWT", NULL});
		if (twin)
			add_for_filter(found, rules, filters, twin);
	}
	g_ptr_array_add(found, NULL);
	return (GStrv)g_ptr_array_free(found, FALSE);
}
