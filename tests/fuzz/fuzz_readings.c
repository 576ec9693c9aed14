/* What `poll` reads from an endpoint, and what MQTT and `bridge` read from a device. */
#include "formats/readings.h"
#include "formats/topics.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_value(void *context, const struct topic_value *value)
{
	assert(value->value->kind != VALUE_ABSENT &&
	       (!value->fault || value->value->kind == VALUE_NAN));
}

/* Each line is a message, on one of a device's topics. */
static void read_messages(struct span text, const struct payload_rules *rules)
{
	static const char *const names[] = {"tele/d", "tele/d/LWT", "stat/d/a", "tele/d/status"};
	static const struct availability_rules usual;
	struct topics *topics = topics_new(rules, &usual, check_value, NULL);

	while (text.length > 0) {
		const char *end = memchr(text.bytes, '\n', text.length);
		struct span line = end ? span_between(text.bytes, end + 1) : text;

		topics_take(topics,
		            &(struct topic_message){span_of(names[line.length % 4]), line,
		                                    .is_retained = line.length % 3 == 0},
		            1700000000 * SECOND);
		text = span_after(text, line.length);
	}
	topics_free(topics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span text = {(const char *)data, size};
	const char *const fields[] = {"a.0", "b", NULL};
	const struct selection selections[] = {
		{0},
		{.item = "a", .value = "b"},
		{.fields = (const char *const[]){"X=a.0", "b", NULL}},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
		g_autoptr(GError) error = NULL;
		long status;
		g_autoptr(GHashTable) readings =
			readings_parse(text, &selections[i], NULL, &status, &error);

		assert(!readings != !error);
	}
	for (size_t skipped = 0; skipped < G_N_ELEMENTS(fields); skipped++) {
		read_messages(text, &(struct payload_rules){.fields = fields + skipped});
		read_messages(text,
		              &(struct payload_rules){fields + skipped, .time = "t",
		                                      .keys = (const char *const[]){"k", NULL}});
	}
	return 0;
}
